include(CudaPrograms)

# The same kernels as a whole program, and compiled for separate linking.
foreach(program probed probed_separately)
  add_executable(${program})
  target_link_libraries(${program} PRIVATE CUDA::cudart_static)
  if(program STREQUAL probed_separately)
    set(mode SEPARATE)
  endif()
  target_cuda_sources(${program} ${mode} SOURCES program/probed.cu
    CODE -gencode=arch=compute_90,code=sm_90 FLAGS -lineinfo -I${PROJECT_SOURCE_DIR}/include)
endforeach()

# Those named *OnGpu* skip where there is none.
foreach(file pipeline_places.cu places.cu puzzles.cu puzzles.h)
  configure_file(probes/${file} probes/${file} COPYONLY)
endforeach()
add_suite(collect_probes warpglass_record warpglass_output nlohmann_json::nlohmann_json)
target_compile_options(${suite} PRIVATE -Og)  # they simulate warps
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/gpu/environment.cpp)
foreach(arch 75 90)
  set(image ${CMAKE_CURRENT_BINARY_DIR}/probed-${arch}.cubin)
  add_cuda_image(${image} SOURCES program/probed.cu
    FLAGS -cubin -arch=sm_${arch} -I${PROJECT_SOURCE_DIR}/include)
  target_sources(${suite} PRIVATE ${image})
endforeach()
add_dependencies(${suite} probed probed_separately pipeline)
target_compile_definitions(${suite} PRIVATE
  PROBE_TESTS="${CMAKE_CURRENT_SOURCE_DIR}" PROBE_IMAGES="${CMAKE_CURRENT_BINARY_DIR}")
