add_suite(warpglass_format)
add_subfolders()
