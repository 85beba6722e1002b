# What the command line shares with the collector.
add_library(warpglass_system STATIC
  cupti_library.cpp cupti_search.cpp driver.cpp loaded_objects.cpp metric_catalog.cpp
  metric_plan.cpp metric_search.cpp more_driver.cpp range_session.cpp settings.cpp
  system_check.cpp verdict_metrics.cpp)
target_include_directories(warpglass_system SYSTEM
  PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(warpglass_system PUBLIC warpglass_format warpglass_instrument)

# The way from a ring's records to the profile. It calls no driver, so it is tested without a GPU.
add_library(warpglass_recording STATIC
  event_packer.cpp recording.cpp ring_reader.cpp worker_pool.cpp)
target_link_libraries(warpglass_recording PUBLIC warpglass_format warpglass_instrument)

# add_collector_image(OUTPUT KERNELS SOURCE): a fatbin for each GPU, which SOURCE embeds.
function(add_collector_image output kernels source)
  list(GET WARPGLASS_ARCHITECTURES 0 oldest)
  set(targets -gencode arch=compute_${oldest},code=compute_${oldest})
  foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
    list(APPEND targets -gencode arch=compute_${arch},code=sm_${arch})
  endforeach()
  add_cuda_image(${output} SOURCES ${kernels} FLAGS -fatbin ${targets})
  set_source_files_properties(${source} PROPERTIES
    OBJECT_DEPENDS ${output} COMPILE_DEFINITIONS IMAGE_PATH="${output}")
endfunction()

set(calibration_image ${CMAKE_CURRENT_BINARY_DIR}/calibration.fatbin)
add_collector_image(${calibration_image} calibration_kernel.cu calibration.cpp)

# What every mode needs to know of launches.
add_library(warpglass_launches STATIC
  graph_kernels.cpp launch_names.cpp loaded_kernels.cpp timeline/names.cpp timeline/nvtx_log.cpp)
target_link_libraries(warpglass_launches PUBLIC warpglass_system warpglass_recording)

# Counters and samples. What needs no driver is tested without a GPU.
add_library(warpglass_measuring STATIC
  counter_meter.cpp earlier_passes.cpp executed_meter.cpp gpu_turn.cpp kernel_log.cpp
  kernel_run.cpp launch_call.cpp launch_measurer.cpp launch_selector.cpp loaded_cubins.cpp
  measured_calls.cpp measurer.cpp meter_rack.cpp replay_guard.cpp replayed_output.cpp
  sample_meter.cpp sample_sums.cpp waiting_kernels.cpp)
target_link_libraries(warpglass_measuring PUBLIC warpglass_launches warpglass_memory)

# Swaps the images that the program loads for rewritten ones, and gives their probes memory.
add_library(warpglass_loading STATIC
  channel.cpp driver_compiler.cpp image_rewriter.cpp rewrite_settings.cpp module_loads.cpp
  original_attributes.cpp)
target_link_libraries(warpglass_loading PUBLIC warpglass_launches)

# The C API of include/warpglass/counters.h.
add_library(warpglass_counters SHARED counters_api.cpp)
target_include_directories(warpglass_counters PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(warpglass_counters PRIVATE warpglass_system)
target_link_options(warpglass_counters PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/counters_api.map LINKER:-z,defs)
set_target_properties(warpglass_counters PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
install(TARGETS warpglass_counters LIBRARY DESTINATION lib)

add_library(warpglass_collect MODULE
  calibration.cpp collector.cpp drainer.cpp injection.cpp traced_context.cpp
  ${calibration_image})
target_link_libraries(warpglass_collect PRIVATE warpglass_measuring warpglass_loading)
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)

add_subfolders()
