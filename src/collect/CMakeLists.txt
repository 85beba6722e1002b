# What the command line shares with the collector.
add_library(warpglass_system STATIC
  cupti_library.cpp driver.cpp metric_catalog.cpp metric_plan.cpp metric_search.cpp
  range_session.cpp settings.cpp system_check.cpp verdict_metrics.cpp)
target_include_directories(warpglass_system SYSTEM
  PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
target_link_libraries(warpglass_system PUBLIC warpglass_format warpglass_instrument)

# The way from a ring's records to the profile. It calls no driver, so it is tested without a GPU.
add_library(warpglass_recording STATIC
  event_packer.cpp recording.cpp ring_reader.cpp worker_pool.cpp)
target_link_libraries(warpglass_recording PUBLIC warpglass_format warpglass_instrument)

set(calibration_image ${CMAKE_CURRENT_BINARY_DIR}/calibration.fatbin)
foreach(arch IN LISTS WARPGLASS_ARCHITECTURES)
  list(APPEND calibration_targets -gencode arch=compute_${arch},code=sm_${arch})
endforeach()
add_cuda_image(${calibration_image} SOURCES calibration_kernel.cu FLAGS -fatbin ${calibration_targets})
set_source_files_properties(calibration.cpp PROPERTIES
  OBJECT_DEPENDS ${calibration_image}
  COMPILE_DEFINITIONS CALIBRATION_IMAGE="${calibration_image}")

# Counters and samples. What needs no driver is tested without a GPU.
add_library(warpglass_measuring STATIC
  counter_meter.cpp earlier_passes.cpp executed_meter.cpp gpu_turn.cpp graph_kernels.cpp
  kernel_log.cpp kernel_run.cpp launch_selector.cpp loaded_cubins.cpp measured_calls.cpp
  measurer.cpp meter_rack.cpp replayed_output.cpp sample_meter.cpp sample_sums.cpp)
target_link_libraries(warpglass_measuring PUBLIC warpglass_system warpglass_recording)

# Swaps the images that the program loads for rewritten ones, and gives their probes memory.
add_library(warpglass_loading STATIC
  channel.cpp driver_compiler.cpp image_rewriter.cpp rewrite_settings.cpp module_loads.cpp)
target_link_libraries(warpglass_loading PUBLIC warpglass_system warpglass_recording)

add_library(warpglass_nvtx MODULE nvtx_ranges.cpp)
target_include_directories(warpglass_nvtx SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_include_directories(warpglass_nvtx PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_options(warpglass_nvtx PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:-z,nodelete)
install(TARGETS warpglass_nvtx LIBRARY DESTINATION lib/warpglass)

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
add_dependencies(warpglass_collect warpglass_nvtx)
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)

add_subfolders()
