# add_part(FOLDER part...): that folder's sources as the library collect_FOLDER, which uses the parts.
function(add_part folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(TRANSFORM ARGN PREPEND collect_)
  add_library(collect_${folder} STATIC ${sources})
  target_link_libraries(collect_${folder} PUBLIC ${ARGN} warpglass_cuda warpglass_instrument)
endfunction()

# embed_kernels(FOLDER NAME): NAME_kernel.cu as a fatbin for each GPU, which NAME.cpp embeds.
function(embed_kernels folder name)
  list(GET WARPGLASS_ARCHITECTURES 0 oldest)
  set(targets -gencode arch=compute_${oldest},code=compute_${oldest})
  foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
    list(APPEND targets -gencode arch=compute_${arch},code=sm_${arch})
  endforeach()
  set(image ${CMAKE_CURRENT_BINARY_DIR}/${name}.fatbin)
  add_cuda_image(${image} SOURCES ${folder}/${name}_kernel.cu FLAGS -fatbin ${targets})
  target_sources(collect_${folder} PRIVATE ${image})
  set_source_files_properties(${folder}/${name}.cpp PROPERTIES
    OBJECT_DEPENDS ${image} COMPILE_DEFINITIONS IMAGE_PATH="${image}")
endfunction()

add_part(core)
add_part(images core)
add_part(memory core)
embed_kernels(memory survey)
add_part(calls images)
embed_kernels(calls calibration)
add_part(counters memory)
add_part(live counters)
add_part(sensors core)
add_part(timeline live sensors)
add_part(probes images)
add_part(limiter memory)

add_library(warpglass_collect MODULE injection.cpp)
target_link_libraries(warpglass_collect PRIVATE
  collect_calls collect_counters collect_limiter collect_probes collect_timeline)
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
