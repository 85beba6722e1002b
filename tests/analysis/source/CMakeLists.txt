add_suite(warpglass_output)
target_include_directories(${suite} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
add_dependencies(${suite} source_images)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/images)
file(MAKE_DIRECTORY ${folder})
set(kernels ${CMAKE_CURRENT_SOURCE_DIR}/kernels)
set(quiet -Xptxas=-suppress-stack-size-warning -Xnvlink=-suppress-stack-size-warning)
set(images)
macro(add_source_image name)
  add_cuda_image(${folder}/${name} ${ARGN} ${quiet})
  list(APPEND images ${folder}/${name})
endmacro()

# The tests run ptxas on this themselves, for several architectures, and read what it says.
add_source_image(resources.ptx SOURCES ${kernels}/resources.cu FLAGS -ptx -arch=sm_75 -lineinfo)
add_source_image(linked.cubin SOURCES ${kernels}/resources.cu ${kernels}/other_unit.cu
  FLAGS -cubin -arch=sm_90 -rdc=true -dlink -lineinfo)
add_source_image(resources.o SOURCES ${kernels}/resources.cu FLAGS -c -Xcompiler=-fPIC
  -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_90a,code=sm_90a
  -gencode=arch=compute_80,code=compute_80 -Xfatbin=-compress-all)
add_source_image(unlinked.o SOURCES ${kernels}/other_unit.cu FLAGS -dc -arch=sm_90)
add_source_image(ptx_only.fatbin SOURCES ${kernels}/other_unit.cu
  FLAGS -fatbin -rdc=true -gencode=arch=compute_80,code=compute_80)
add_custom_command(OUTPUT ${folder}/libboth.a ${folder}/libresources.so VERBATIM
  DEPENDS ${folder}/resources.o ${folder}/unlinked.o WORKING_DIRECTORY ${folder}
  COMMAND ${CMAKE_AR} rcs libboth.a resources.o unlinked.o
  COMMAND ${CMAKE_CXX_COMPILER} -shared resources.o -o libresources.so)
add_custom_target(source_images DEPENDS ${images} ${folder}/libboth.a)

find_program(PTXAS ptxas HINTS ${CUDAToolkit_BIN_DIR} REQUIRED)
target_compile_definitions(${suite} PRIVATE SOURCE_IMAGES="${folder}" SOURCE_KERNELS="${kernels}"
  PTXAS="${PTXAS}")
