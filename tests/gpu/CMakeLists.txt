add_suite(nlohmann_json::nlohmann_json)

# A program of their own, since counters need the GPU to themselves.
file(GLOB counter_sources CONFIGURE_DEPENDS counters/*.cpp)
add_executable(gpu_counter_tests ${counter_sources} environment.cpp ${PROJECT_SOURCE_DIR}/tests/collect/live/nvidia_smi.cpp)
target_link_libraries(gpu_counter_tests PRIVATE test_support warpglass_analysis)
target_compile_options(gpu_counter_tests PRIVATE -O0)
gtest_discover_tests(gpu_counter_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu RUN_SERIAL ON)

add_subfolders()
