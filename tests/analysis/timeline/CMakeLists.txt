add_suite(timeline warpglass_output)
add_dependencies(timeline_tests warpglass)
target_sources(timeline_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/output/readers.cpp)
target_compile_definitions(timeline_tests PRIVATE
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
