add_suite(records warpglass_format)
target_compile_definitions(records_tests PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}")
