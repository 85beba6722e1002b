include(CudaPrograms)

add_executable(limiter_cases program/main.cpp)
target_link_libraries(limiter_cases PRIVATE CUDA::cudart_static Threads::Threads)
target_cuda_sources(limiter_cases SOURCES program/kernels.cu
  CODE -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75)

set(cubins)
foreach(arch 80 90)
  list(APPEND cubins ${CMAKE_CURRENT_BINARY_DIR}/kernels_${arch}.cubin)
  add_cuda_image(${CMAKE_CURRENT_BINARY_DIR}/kernels_${arch}.cubin
    SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/program/kernels.cu FLAGS -cubin -arch=sm_${arch})
endforeach()
list(APPEND cubins ${CMAKE_CURRENT_BINARY_DIR}/costs.cubin)
add_cuda_image(${CMAKE_CURRENT_BINARY_DIR}/costs.cubin
  SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/program/costs.cu FLAGS -cubin -arch=sm_90)
add_custom_target(limiter_cubins DEPENDS ${cubins})

add_suite(warpglass_instrument warpglass_output)
add_dependencies(${suite} limiter_cases limiter_cubins)
target_compile_definitions(${suite} PRIVATE LIMITER_CUBINS="${CMAKE_CURRENT_BINARY_DIR}")
