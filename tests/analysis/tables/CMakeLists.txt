add_suite(tables warpglass_view)
add_dependencies(tables_tests warpglass)
target_sources(tables_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests/output/readers.cpp)
target_compile_definitions(tables_tests PRIVATE
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

# Rewrites the files that are made from the tables' declarations.
add_custom_target(update_tables VERBATIM COMMAND ${CMAKE_COMMAND} -E env UPDATE_TABLES=1
  $<TARGET_FILE:tables_tests> --gtest_filter=GeneratedFiles.* --gtest_brief=1)
add_dependencies(update_tables tables_tests)
