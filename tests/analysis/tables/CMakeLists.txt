add_suite(view_profiles)
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/output/readers.cpp)

# Rewrites the files that are made from the tables' declarations.
add_custom_target(update_tables VERBATIM COMMAND ${CMAKE_COMMAND} -E env UPDATE_TABLES=1
  $<TARGET_FILE:${suite}> --gtest_filter=GeneratedFiles.* --gtest_brief=1)
add_dependencies(update_tables ${suite})
