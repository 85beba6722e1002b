add_suite(test_images collect_calls)
