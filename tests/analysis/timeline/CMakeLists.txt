add_suite(warpglass_output)
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/output/readers.cpp)
