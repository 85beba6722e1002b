# Device code that is needed as a file (a cubin or a fatbin), not linked into a program.
set(WARPGLASS_ARCHITECTURES 75 80 86 87 88 89 90 100 103 110 120 121)
# Examples and test programs are built for fewer, to save time.
set(WARPGLASS_PROGRAM_ARCHITECTURES 75 80 86 89 90 100 110 120)

# An older toolkit cannot compile for the newest GPUs.
execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE nvcc_targets)
foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
  if(NOT nvcc_targets MATCHES "sm_${arch}\n")
    list(REMOVE_ITEM WARPGLASS_ARCHITECTURES ${arch})
    list(REMOVE_ITEM WARPGLASS_PROGRAM_ARCHITECTURES ${arch})
  endif()
endforeach()

# add_cuda_image(OUTPUT SOURCES file... FLAGS flag...)
function(add_cuda_image output)
  cmake_parse_arguments(PARSE_ARGV 1 image "" "" "SOURCES;FLAGS")
  get_filename_component(folder ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${output} DEPENDS ${image_SOURCES} VERBATIM
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} ${image_FLAGS} ${image_SOURCES} -o ${output})
endfunction()

# embed_kernels(TARGET PATH): PATH_kernel.cu as a fatbin for each GPU, which PATH.cpp embeds.
function(embed_kernels target path)
  list(GET WARPGLASS_ARCHITECTURES 0 oldest)
  set(targets -gencode arch=compute_${oldest},code=compute_${oldest})
  foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
    list(APPEND targets -gencode arch=compute_${arch},code=sm_${arch})
  endforeach()
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${path}.fatbin)
  add_cuda_image(${image} SOURCES ${path}_kernel.cu FLAGS -fatbin ${targets})
  target_sources(${target} PRIVATE ${image})
  set_source_files_properties(${path}.cpp PROPERTIES
    OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS IMAGE_PATH="${image}")
endfunction()
