add_suite(recording collect_calls collect_timeline)
add_dependencies(recording_tests warpglass warpglass_collect recording_images)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/images)
set(images)
macro(add_test_image name)
  add_cuda_image(${folder}/${name} SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/kernels/calls.cu
    FLAGS -Xptxas=-suppress-stack-size-warning -Xnvlink=-suppress-stack-size-warning ${ARGN})
  list(APPEND images ${folder}/${name})
endmacro()
foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
  add_test_image(whole_${arch}.cubin -cubin -arch=sm_${arch})
  add_test_image(linked_${arch}.cubin -cubin -arch=sm_${arch} -rdc=true -dlink)
endforeach()
add_test_image(direct_90.cubin -cubin -arch=sm_90 -rdc=true -dlink -DWITHOUT_POINTERS)
add_test_image(debug_90.cubin -cubin -arch=sm_90 -G)
add_test_image(unlinked_90.cubin -cubin -arch=sm_90 -rdc=true)
add_cuda_image(${folder}/inlined_90a.cubin SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/kernels/inlined.cu
  FLAGS -cubin -arch=sm_90a -lineinfo)
list(APPEND images ${folder}/inlined_90a.cubin)
macro(add_abilities_image name source)
  add_cuda_image(${folder}/${name}.cubin SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}.cu
    FLAGS -cubin ${ARGN})
  list(APPEND images ${folder}/${name}.cubin)
endmacro()
foreach(arch IN ITEMS 75 80 90 120)
  if(arch IN_LIST WARPGLASS_ARCHITECTURES)
    add_abilities_image(abilities_${arch} abilities -arch=sm_${arch})
  endif()
endforeach()
add_abilities_image(abilities_linked abilities -arch=sm_90 -rdc=true -dlink)
add_abilities_image(abilities_debug abilities -arch=sm_90 -G)
add_abilities_image(launching launching -arch=sm_90 -rdc=true -dlink
  -L${CUDAToolkit_LIBRARY_DIR} -lcudadevrt)
add_test_image(ptx_only.fatbin -fatbin -gencode=arch=compute_80,code=compute_80)

set(several -fatbin -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90,code=sm_90
  -gencode=arch=compute_90a,code=sm_90a -gencode=arch=compute_90,code=compute_90)
add_test_image(plain.fatbin ${several} -no-compress)
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  add_test_image(lz4.fatbin ${several} -Xfatbin=-compress-all -compress-mode=speed)
  add_test_image(zstd.fatbin ${several} -Xfatbin=-compress-all -compress-mode=size)
endif()
add_custom_target(recording_images DEPENDS ${images})

target_compile_definitions(recording_tests PRIVATE
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" TEST_IMAGES="${folder}"
  EXAMPLE_RECORDING="${PROJECT_SOURCE_DIR}/examples/recordings/transport.wgp")
