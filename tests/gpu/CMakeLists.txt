add_subdirectory(programs)
add_suite(gpu nlohmann_json::nlohmann_json)

# All that the GPU tests need besides Warpglass itself.
add_custom_target(gpu_test_files)
add_dependencies(gpu_test_files gpu_tests gpu_programs transport)
