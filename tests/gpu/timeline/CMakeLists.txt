include(CudaPrograms)

add_executable(gpu_timeline_tests recorded_run.cpp records_test.cpp hard_cases_test.cpp
  attribution_test.cpp  ../environment.cpp)
target_link_libraries(gpu_timeline_tests PRIVATE test_support warpglass_format)
target_compile_options(gpu_timeline_tests PRIVATE -O0)
gtest_discover_tests(gpu_timeline_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS gpu)

set(arch ${WARPGLASS_TEST_ARCHITECTURE})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/../programs)
add_library(timeline_kernels STATIC)
target_cuda_sources(timeline_kernels SOURCES case_kernels.cu
  CODE -gencode=arch=compute_${arch},code=[sm_${arch},compute_${arch}])
target_link_libraries(timeline_kernels PUBLIC gpu_harness CUDA::cudart_static)

add_executable(timeline_cases cases.cpp)
target_include_directories(timeline_cases SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
target_link_libraries(timeline_cases PRIVATE timeline_kernels)

find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(ompi-c QUIET ompi-c)
endif()
if(ompi-c_FOUND)
  add_executable(job job.cpp)
  target_compile_definitions(job PRIVATE OMPI_SKIP_MPICXX)
  target_include_directories(job SYSTEM PRIVATE ${ompi-c_INCLUDE_DIRS})
  target_link_libraries(job PRIVATE timeline_kernels ${ompi-c_LINK_LIBRARIES})
endif()
