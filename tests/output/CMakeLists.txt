add_suite(exports warpglass_output)
add_dependencies(exports_tests warpglass)
target_sources(exports_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/analysis/calls/profile_builder.cpp)
target_compile_definitions(exports_tests PRIVATE PROJECT_FOLDER="${PROJECT_SOURCE_DIR}"
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>"
  EXAMPLE_RECORDING="${PROJECT_SOURCE_DIR}/examples/recordings/transport.wgp")
