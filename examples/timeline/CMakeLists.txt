include(CudaPrograms)

add_executable(timeline main.cpp)
target_compile_options(timeline PRIVATE -g1)  # for the lines of its stacks
target_link_libraries(timeline PRIVATE CUDA::cudart_static)
target_cuda_sources(timeline SOURCES kernels.cu
  CODE -gencode=arch=compute_75,code=sm_90 -gencode=arch=compute_75,code=compute_75 FLAGS -lineinfo)
