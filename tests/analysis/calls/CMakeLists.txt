add_suite(reading warpglass_output)
add_dependencies(reading_tests warpglass reading_cubins)

# sm_80 relocates its line table with REL entries, and later architectures with RELA.
set(cubin_folder ${CMAKE_CURRENT_BINARY_DIR}/cubins)
set(cubins)
macro(add_line_cubin name)
  add_cuda_image(${cubin_folder}/${name}.cubin ${ARGN})
  list(APPEND cubins ${cubin_folder}/${name}.cubin)
endmacro()
set(one_unit ${CMAKE_CURRENT_SOURCE_DIR}/lines/kernels.cu)
set(two_units ${one_unit} ${CMAKE_CURRENT_SOURCE_DIR}/lines/other_unit.cu)
foreach(arch 80 90)
  set(flags -cubin -arch=sm_${arch})
  add_line_cubin(whole_${arch} SOURCES ${one_unit} FLAGS ${flags} -lineinfo)
  add_line_cubin(debug_${arch} SOURCES ${one_unit} FLAGS ${flags} -G)
  add_line_cubin(linked_${arch} SOURCES ${two_units} FLAGS ${flags} -rdc=true -dlink -lineinfo)
endforeach()
add_line_cubin(linked_debug SOURCES ${two_units} FLAGS ${flags} -rdc=true -dlink -G)
add_line_cubin(without_lines SOURCES ${one_unit} FLAGS ${flags})
list(GET WARPGLASS_PROGRAM_ARCHITECTURES -1 newest)
add_line_cubin(newest SOURCES ${one_unit} FLAGS -cubin -arch=sm_${newest} -lineinfo)
add_custom_target(reading_cubins DEPENDS ${cubins})

target_compile_definitions(reading_tests PRIVATE
  WARPGLASS_PROGRAM="$<TARGET_FILE:warpglass>" LINE_CUBINS="${cubin_folder}"
  EXAMPLE_RECORDING="${PROJECT_SOURCE_DIR}/examples/recordings/transport.wgp")
