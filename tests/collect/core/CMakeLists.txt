# One library under the names of both the driver and CUPTI. Not one unit: the rest overrides stubs.cpp.
set(fake_folder ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)
file(GLOB fake_sources CONFIGURE_DEPENDS fake_cuda/*.cpp)
add_library(fake_cuda SHARED ${fake_sources})
target_compile_options(fake_cuda PRIVATE -O0)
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

foreach(kernel IN ITEMS step other await_flag set_flag)
  list(APPEND cubins ${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin)
  add_cuda_image(${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin SOURCES program/kernels.cu
    FLAGS -cubin -arch=sm_90 -DKERNEL=${kernel} -DKERNEL_${kernel})
endforeach()
add_executable(launch_cases program/launch_cases.cpp ${cubins})
target_include_directories(launch_cases PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(launch_cases PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(launch_cases PRIVATE fake_cuda ${CMAKE_DL_LIBS})

add_suite(warpglass_format)
add_dependencies(${suite} guest_cases guest_plugin fake_sanitizer
  launch_cases)
target_compile_definitions(${suite} PRIVATE GUEST_CASES="$<TARGET_FILE:guest_cases>"
  GUEST_PLUGIN="$<TARGET_FILE:guest_plugin>" FAKE_CUDA="${fake_folder}"
  LAUNCH_CASES="$<TARGET_FILE:launch_cases>" FAKE_SANITIZER="$<TARGET_FILE:fake_sanitizer>")
