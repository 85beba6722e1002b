add_suite(collect_capture)
