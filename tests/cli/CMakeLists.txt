add_suite(cli warpglass_analysis nlohmann_json::nlohmann_json)
add_dependencies(cli_tests warpglass)
target_sources(cli_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/analysis/calls/profile_builder.cpp)
target_compile_definitions(cli_tests PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}"
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>")
