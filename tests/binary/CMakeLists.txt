add_suite(test_images)
add_subfolders()
