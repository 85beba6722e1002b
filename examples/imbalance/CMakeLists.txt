include(CudaPrograms)

list(GET WARPGLASS_PROGRAM_ARCHITECTURES 0 oldest)
add_executable(imbalance)
target_link_libraries(imbalance PRIVATE CUDA::cudart_static)
target_cuda_sources(imbalance SOURCES main.cu
  CODE -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_${oldest},code=compute_${oldest}
  FLAGS -lineinfo -I${PROJECT_SOURCE_DIR}/include)
