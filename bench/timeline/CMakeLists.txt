foreach(program IN ITEMS launch_cost graph_cost)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE CUDA::cudart_static)
  target_cuda_sources(${program} SOURCES ${program}.cu
    CODE -gencode=arch=compute_75,code=sm_90 -gencode=arch=compute_75,code=compute_75)
endforeach()
