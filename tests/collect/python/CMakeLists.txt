add_suite(collect_python)
