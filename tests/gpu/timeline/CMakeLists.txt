include(CudaPrograms)

add_executable(gpu_timeline_tests recorded_run.cpp records_test.cpp hard_cases_test.cpp
  attribution_test.cpp  ../environment.cpp)
target_link_libraries(gpu_timeline_tests PRIVATE test_support warpglass_format)
target_compile_options(gpu_timeline_tests PRIVATE -O0)
gtest_discover_tests(gpu_timeline_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu)

set(arch ${WARPGLASS_TEST_ARCHITECTURE})
add_executable(timeline_cases cases.cpp)
target_cuda_sources(timeline_cases SOURCES case_kernels.cu
  CODE -gencode=arch=compute_${arch},code=[sm_${arch},compute_${arch}])
target_include_directories(timeline_cases SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(timeline_cases PRIVATE gpu_harness CUDA::cudart_static)
set_target_properties(timeline_cases PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/../programs)
