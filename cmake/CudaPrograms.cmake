# Device code that is linked into a program. nvcc is called directly, because the tests need each of
# its ways of packing code and CMake's CUDA language hides most of them.
include_guard(GLOBAL)

find_library(CUDA_DEVICE_RUNTIME cudadevrt REQUIRED HINTS ${CUDAToolkit_LIBRARY_DIR})

# target_cuda_sources(TARGET [SEPARATE] SOURCES file... CODE flag... FLAGS flag...)
# CODE names the architectures. SEPARATE compiles relocatable device code and links it, with
# LINK_CODE in place of CODE where that is given.
function(target_cuda_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 cuda "SEPARATE" "" "SOURCES;CODE;LINK_CODE;FLAGS")
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/${target}.objects)
  file(MAKE_DIRECTORY ${folder})
  set(nvcc ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++17 -O2 -Xcompiler=-fPIC ${cuda_FLAGS})
  set(mode -c)
  if(cuda_SEPARATE)
    set(mode -dc)
  endif()

  set(objects)
  foreach(source IN LISTS cuda_SOURCES)
    get_filename_component(path ${source} ABSOLUTE)
    get_filename_component(stem ${source} NAME_WE)
    set(object ${folder}/${stem}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${path} DEPFILE ${object}.d VERBATIM
      COMMAND ${nvcc} ${cuda_CODE} ${mode} -MD -MF ${object}.d ${path} -o ${object})
    list(APPEND objects ${object})
  endforeach()

  if(cuda_SEPARATE)
    if(NOT cuda_LINK_CODE)
      set(cuda_LINK_CODE ${cuda_CODE})
    endif()
    add_custom_command(OUTPUT ${folder}/device_link.o DEPENDS ${objects} VERBATIM
      COMMAND ${nvcc} ${cuda_LINK_CODE} -dlink ${objects} -o ${folder}/device_link.o)
    list(APPEND objects ${folder}/device_link.o)
    target_link_libraries(${target} PRIVATE ${CUDA_DEVICE_RUNTIME})
  endif()
  target_sources(${target} PRIVATE ${objects})
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

# Machine code for every architecture that Warpglass can trace, as a value for CODE. Those
# that are not tested on a GPU share sm_80's PTX, which halves the time to compile.
list(TRANSFORM WARPGLASS_PROGRAM_ARCHITECTURES REPLACE "(.+)" "-gencode=arch=compute_\\1,code=sm_\\1"
  OUTPUT_VARIABLE every_architecture)
list(TRANSFORM every_architecture REPLACE "compute_(8.|1..)," "compute_80,")
set(WARPGLASS_EVERY_ARCHITECTURE ${every_architecture} CACHE INTERNAL "")
