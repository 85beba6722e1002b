# One library under the names of both the driver and CUPTI. Not one unit: cuda.cpp overrides stubs.cpp.
set(fake_folder ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)
add_library(fake_cuda SHARED fake_cuda/cuda.cpp fake_cuda/stubs.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 UNITY_BUILD OFF
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${fake_folder})
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(fake_cuda SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
add_custom_command(TARGET fake_cuda POST_BUILD COMMAND ${CMAKE_COMMAND} -E create_symlink
  libcuda.so.1 ${fake_folder}/libcupti.so.${CUDAToolkit_VERSION_MAJOR})

add_library(guest_plugin MODULE program/plugin.cpp)
set_target_properties(guest_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(guest_plugin PRIVATE fake_cuda)
add_library(fake_sanitizer MODULE program/fake_sanitizer.cpp)
set_target_properties(fake_sanitizer PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fake_folder})
add_executable(guest_cases program/guest_cases.cpp)
target_link_libraries(guest_cases PRIVATE fake_cuda Threads::Threads ${CMAKE_DL_LIBS})

add_suite(guest)
add_dependencies(guest_tests warpglass warpglass_collect guest_cases guest_plugin fake_sanitizer)
target_compile_definitions(guest_tests PRIVATE
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" GUEST_CASES="$<TARGET_FILE:guest_cases>"
  GUEST_PLUGIN="$<TARGET_FILE:guest_plugin>" FAKE_CUDA="${fake_folder}"
  FAKE_SANITIZER="$<TARGET_FILE:fake_sanitizer>")
