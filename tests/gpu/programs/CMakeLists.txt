# The CUDA programs that the GPU tests record.
include(CudaPrograms)

set(WARPGLASS_TEST_ARCHITECTURE 90 CACHE STRING "The GPU tests' architecture, such as 80 for sm_80")
set(arch ${WARPGLASS_TEST_ARCHITECTURE})
set(sass -gencode=arch=compute_${arch},code=sm_${arch})
set(ptx -gencode=arch=compute_${arch},code=compute_${arch})

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The programs may be copied to a machine whose toolkit is laid out in the usual way.
set(CMAKE_BUILD_RPATH /usr/local/cuda/lib64)

add_library(gpu_harness STATIC call_counter.cpp harness.cpp)
target_link_libraries(gpu_harness PUBLIC CUDA::toolkit Threads::Threads)

# add_program(NAME host-source... [LIBRARIES library...])
function(add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 program "" "" "LIBRARIES")
  add_executable(${name} ${program_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE gpu_harness CUDA::cudart ${program_LIBRARIES})
endfunction()

# Unless told otherwise, nvcc compiles a switch to comparisons.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.4)
  set(jump_tables --jump-table-density=0)
endif()

# Toolkits that were installed with pip keep libnvvm where nvcc does not look for it.
set(toolkit ${CUDAToolkit_BIN_DIR}/..)
if(NOT EXISTS ${toolkit}/nvvm/lib64/libnvvm.so AND EXISTS ${toolkit}/lib64/libnvvm.so)
  set(find_libnvvm --dont-use-profile -ldir ${toolkit}/lib64
    -I${toolkit}/include -L${toolkit}/lib64)
endif()

add_library(gpu_kernels STATIC)
target_cuda_sources(gpu_kernels SOURCES kernels.cu CODE ${sass} ${ptx}
  FLAGS -lineinfo ${jump_tables})
target_link_libraries(gpu_kernels PRIVATE gpu_harness)
add_library(gpu_calls_main OBJECT calls.cpp)
target_link_libraries(gpu_calls_main PRIVATE gpu_harness)

add_executable(calls_whole)
target_link_libraries(calls_whole PRIVATE gpu_calls_main gpu_kernels CUDA::cudart_static)

set(quiet_recursion -Xptxas=--suppress-stack-size-warning -Xnvlink=--suppress-stack-size-warning)
function(add_calls_variant variant)
  add_program(calls_${variant} LIBRARIES gpu_calls_main)
  target_cuda_sources(calls_${variant} ${ARGN} FLAGS ${jump_tables} ${quiet_recursion})
endfunction()

set(one_file SOURCES kernels.cu)
set(two_files SEPARATE SOURCES kernels.cu callees.cu)
add_calls_variant(separate ${two_files} CODE ${sass} ${ptx} FLAGS -lineinfo)
add_calls_variant(debug ${one_file} CODE ${sass} ${ptx} FLAGS -G)
add_calls_variant(debug_separate ${two_files} CODE ${sass} ${ptx} FLAGS -G)
add_calls_variant(lto ${two_files} CODE -gencode=arch=compute_${arch},code=lto_${arch}
  LINK_CODE -dlto -arch=sm_${arch} ${find_libnvvm} FLAGS -lineinfo)
add_calls_variant(sass ${one_file} CODE ${sass} FLAGS --no-compress)
add_calls_variant(ptx ${one_file} CODE ${ptx} FLAGS -lineinfo)
add_calls_variant(ptx_separate ${two_files} CODE ${ptx})
add_calls_variant(architectures ${one_file} CODE ${WARPGLASS_EVERY_ARCHITECTURE} ${ptx})
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_calls_variant(lz4 ${one_file} CODE ${sass} ${ptx}
    FLAGS -compress-mode=speed -Xfatbin=-compress-all)
  add_calls_variant(zstd ${one_file} CODE ${sass} ${ptx}
    FLAGS -compress-mode=size -Xfatbin=-compress-all)
else()
  add_calls_variant(lz4 ${one_file} CODE ${sass} ${ptx} FLAGS -Xfatbin=-compress-all)
endif()

add_library(plugin MODULE plugin.cpp)
target_link_libraries(plugin PRIVATE gpu_kernels gpu_harness CUDA::cudart)
add_program(plugin_host plugin_host.cpp LIBRARIES ${CMAKE_DL_LIBS})

add_program(launches launches.cpp LIBRARIES gpu_kernels CUDA::cuda_driver)
add_program(reloading reloading.cpp LIBRARIES CUDA::cuda_driver)
add_program(runtime_compiled runtime_compiled.cpp LIBRARIES CUDA::nvrtc CUDA::cuda_driver)

add_program(driver_calls_whole driver_calls.cpp)
target_cuda_sources(driver_calls_whole SOURCES driver_call_kernels.cu CODE ${sass} ${ptx})
add_program(driver_calls_separate driver_calls.cpp)
target_cuda_sources(driver_calls_separate SEPARATE SOURCES driver_call_kernels.cu callees.cu
  CODE ${sass} ${ptx})

add_program(occupancy occupancy.cpp)
target_cuda_sources(occupancy SOURCES occupancy_kernels.cu CODE ${sass} ${ptx})
add_program(register_trade register_trade.cpp)
target_cuda_sources(register_trade SOURCES register_trade_kernel.cu
  CODE -gencode=arch=compute_90a,code=sm_90a)

add_program(phase_cases)
target_cuda_sources(phase_cases SOURCES phase_cases.cu
  CODE -gencode=arch=compute_90a,code=sm_90a)

add_program(waiting waiting.cpp)
target_cuda_sources(waiting SOURCES waiting_kernels.cu CODE ${sass} ${ptx})

foreach(name captured graph_attributes polling replayed)
  add_program(${name} LIBRARIES CUDA::cuda_driver)
  target_cuda_sources(${name} SOURCES ${name}.cu CODE ${sass} ${ptx})
endforeach()

add_program(captured_separate LIBRARIES CUDA::cuda_driver)
target_cuda_sources(captured_separate SEPARATE SOURCES captured.cu CODE ${sass} ${ptx}
  FLAGS ${quiet_recursion})

add_program(nested_launches)
target_cuda_sources(nested_launches SEPARATE SOURCES nested_launches.cu CODE ${sass} ${ptx})

add_library(measured_kernels STATIC)
target_cuda_sources(measured_kernels SOURCES measured_kernels.cu CODE ${sass} ${ptx} FLAGS -lineinfo)
add_program(measured measured.cpp LIBRARIES measured_kernels CUDA::cuda_driver ${CMAKE_DL_LIBS})
add_program(mode_cases mode_cases.cpp LIBRARIES measured_kernels ${CMAKE_DL_LIBS})
add_program(counted_regions counted_regions.cpp LIBRARIES measured_kernels warpglass_counters)
set_target_properties(counted_regions PROPERTIES BUILD_RPATH_USE_ORIGIN ON)
add_program(save_counter_image save_counter_image.cpp LIBRARIES measured_kernels warpglass_cuda)

add_library(forbid_counters MODULE forbid_counters.cpp)

add_executable(transport_inlined)
target_link_libraries(transport_inlined PRIVATE CUDA::cudart_static)
target_cuda_sources(transport_inlined SOURCES transport_inlined.cu CODE ${sass}
  FLAGS -I${PROJECT_SOURCE_DIR}/include -lineinfo -fmad=false -Xcompiler=-ffp-contract=off)

find_file(CUBLAS_HEADER cublas_v2.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(TARGET CUDA::cublas AND CUBLAS_HEADER)
  add_program(blas_products blas_products.cpp LIBRARIES CUDA::cublas)
endif()

foreach(script captured_frameworks.py cudnn_convolutions.py heavy_products.py pytorch_products.py
    pytorch_training.py triton_kernels.py)
  configure_file(${script} ${script} COPYONLY)
endforeach()
