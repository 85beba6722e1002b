include(CudaPrograms)

file(GLOB transport_sources CONFIGURE_DEPENDS *.cu)
list(GET WARPGLASS_PROGRAM_ARCHITECTURES -1 newest)
add_executable(transport)
target_link_libraries(transport PRIVATE CUDA::cudart_static)
# Host and GPU would fuse different multiplications and additions, and then round differently.
target_cuda_sources(transport SEPARATE SOURCES ${transport_sources}
  CODE ${WARPGLASS_EVERY_ARCHITECTURE} -gencode=arch=compute_${newest},code=compute_${newest}
  FLAGS -I${PROJECT_SOURCE_DIR}/include -lineinfo -fmad=false -Xcompiler=-ffp-contract=off)
