find_package(GTest REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC warpglass_base GTest::gmock GTest::gtest_main)

# add_suite(library...): every source file of this folder as one test program, whose name it puts in
# `suite`. That of tests/collect/core is collect_core_tests.
function(add_suite)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/tests ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder})
  set(suite ${name}_tests)
  set(suite ${suite} PARENT_SCOPE)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${suite} ${sources})
  add_dependencies(${suite} warpglass warpglass_collect)
  target_link_libraries(${suite} PRIVATE test_support ${ARGN})
  target_compile_options(${suite} PRIVATE -O0)
  target_compile_definitions(${suite} PRIVATE
    WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" PROJECT_FOLDER="${PROJECT_SOURCE_DIR}"
    EXAMPLE_RECORDING="${PROJECT_SOURCE_DIR}/examples/recordings/transport.wgp")
  gtest_discover_tests(${suite} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${name})
endfunction()

add_subfolders()
