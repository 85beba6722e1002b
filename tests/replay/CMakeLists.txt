foreach(kernel IN ITEMS grow grow_quickly grow_roughly grow_wrongly grow_in_any_order grow_from_zero
                        grow_through_pointer grow_through_packed_pointer)
  list(APPEND cubins ${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin)
  add_cuda_image(${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin SOURCES program/kernels.cu
    FLAGS -cubin -arch=sm_90 -DKERNEL=${kernel})
endforeach()
foreach(kernel IN ITEMS await_flag set_flag)
  list(APPEND cubins ${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin)
  add_cuda_image(${CMAKE_CURRENT_BINARY_DIR}/${kernel}.cubin
    SOURCES ../collect/core/program/kernels.cu FLAGS -cubin -arch=sm_90 -DKERNEL=${kernel} -DKERNEL_${kernel})
endforeach()
add_executable(fake_capture_cases program/capture_cases.cpp ${cubins})
target_include_directories(fake_capture_cases PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(fake_capture_cases PRIVATE KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(fake_capture_cases PRIVATE fake_cuda)

add_suite(warpglass_replay nlohmann_json::nlohmann_json)
add_dependencies(${suite} fake_capture_cases)
target_compile_definitions(${suite} PRIVATE FAKE_CUDA="$<TARGET_FILE_DIR:fake_cuda>"
  CAPTURE_CASES="$<TARGET_FILE:fake_capture_cases>" KERNEL_FOLDER="${CMAKE_CURRENT_BINARY_DIR}"
  KERNEL_SOURCE="${CMAKE_CURRENT_SOURCE_DIR}/program/kernels.cu")
