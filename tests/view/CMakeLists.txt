set(example ${PROJECT_SOURCE_DIR}/examples/recordings/transport.wgp)

add_library(view_profiles STATIC profiles/profiles.cpp ${PROJECT_SOURCE_DIR}/tests/analysis/calls/profile_builder.cpp)
target_link_libraries(view_profiles PUBLIC test_support warpglass_view)
target_compile_options(view_profiles PRIVATE -Og)
target_compile_definitions(view_profiles PRIVATE
  PROBES_RECORDING="${PROJECT_SOURCE_DIR}/tests/profile/triton-probes.wgp")

add_suite(view_profiles)

add_executable(write_view_profile profiles/main.cpp)
target_link_libraries(write_view_profile PRIVATE view_profiles)

# These drive the page in Chromium, and ask the server what a browser would.
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/viewer/test/*.test.js)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  add_test(NAME Viewer.${name} COMMAND ${NODE} ${script})
  set_tests_properties(Viewer.${name} PROPERTIES LABELS view TIMEOUT 300
    ENVIRONMENT WARPGLASS_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

# All of them pass in Firefox, but take twice as long there. These two reach the most pages and keys.
foreach(name reach state)
  add_test(NAME Viewer.firefox_${name} COMMAND ${NODE} ${PROJECT_SOURCE_DIR}/viewer/test/${name}.test.js)
  set_tests_properties(Viewer.firefox_${name} PROPERTIES LABELS view TIMEOUT 300
    ENVIRONMENT "WARPGLASS_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};WARPGLASS_BROWSER=firefox")
endforeach()
