# add_part(FOLDER part...): that folder's sources as the library collect_FOLDER, which uses the parts.
function(add_part folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM ARGN PREPEND collect_)
  add_library(collect_${folder} STATIC ${sources})
  target_link_libraries(collect_${folder} PUBLIC ${ARGN} warpglass_cuda warpglass_instrument)
endfunction()

add_part(core)
add_part(images core)
add_part(memory core)
embed_kernels(collect_memory memory/survey)
add_part(calls images)
embed_kernels(collect_calls calls/calibration)
add_part(counters memory)
add_part(live counters)
add_part(sensors core)
add_part(python core)
add_part(mpi core)
add_part(directives core)
add_part(timeline directives live mpi python sensors)
add_part(probes images)
add_part(capture memory timeline)

# The names of each driver call's parameters, from CUPTI's header, for `capture --step=calls`.
file(READ ${CUPTI_INCLUDE_DIR}/generated_cuda_meta.h header)
string(REPLACE ";" "," header "${header}")
string(REGEX MATCHALL "struct cu[A-Za-z0-9_]+_params_st {[^}]*" structures "${header}")
set(entries)
foreach(structure IN LISTS structures)
  string(REGEX REPLACE "^struct ([A-Za-z0-9_]+)_params_st.*" "\\1" call "${structure}")
  string(REGEX MATCHALL "[A-Za-z0-9_]+," parameters "${structure}")
  list(TRANSFORM parameters REPLACE "(.+)," "CALL_PARAMETER(${call}, \\1)\n")
  string(APPEND entries ${parameters})
endforeach()
file(CONFIGURE OUTPUT call_parameters.inc CONTENT "@entries@" @ONLY)
target_include_directories(collect_capture SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})

add_library(warpglass_collect MODULE injection.cpp python_entries.cpp)
target_link_libraries(warpglass_collect PRIVATE
  collect_calls collect_capture collect_counters collect_probes)
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)

# The C API of include/warpglass/counters.h.
add_library(warpglass_counters SHARED counter_api/counters_api.cpp)
target_include_directories(warpglass_counters PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpglass_counters PRIVATE warpglass_cuda)
target_link_options(warpglass_counters PRIVATE -static-libstdc++ -static-libgcc LINKER:-z,defs
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/counter_api/counters_api.map)
set_target_properties(warpglass_counters PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS warpglass_counters LIBRARY DESTINATION lib)
