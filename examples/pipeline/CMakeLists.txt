include(CudaPrograms)

add_executable(pipeline)
target_link_libraries(pipeline PRIVATE CUDA::cudart_static)
target_cuda_sources(pipeline SOURCES main.cu
  CODE -gencode=arch=compute_90a,code=sm_90a FLAGS -lineinfo)
