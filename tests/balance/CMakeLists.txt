include(BalancePackage)
include(CudaPrograms)

# PTX for sm_75 shows that the library compiles for the oldest GPU, and runs on any.
add_executable(balance_stress)
target_link_libraries(balance_stress PRIVATE CUDA::cudart_static)
target_cuda_sources(balance_stress SOURCES stress.cu
  CODE -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75
  FLAGS -lineinfo -I${PROJECT_SOURCE_DIR}/include)

add_suite(warpglass::balance)
target_compile_options(${suite} PRIVATE -Og)  # they simulate warps

add_dependencies(${suite} balance_stress imbalance transport)
target_compile_definitions(${suite} PRIVATE
  CMAKE_PROGRAM="${CMAKE_COMMAND}" CMAKE_GENERATOR="${CMAKE_GENERATOR}"
  NVCC_PROGRAM="${CUDAToolkit_NVCC_EXECUTABLE}" BUILD_FOLDER="${PROJECT_BINARY_DIR}"
  CONSUMER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/consumer")
# The explorer is the one part that takes longer to run than to compile.
set_source_files_properties(explorer.cpp PROPERTIES COMPILE_OPTIONS -O1)
