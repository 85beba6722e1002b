# What the command line shares with the collector.
add_library(warpglass_system STATIC cupti_library.cpp driver.cpp settings.cpp system_check.cpp)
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

add_library(warpglass_collect MODULE
  calibration.cpp channel.cpp collector.cpp drainer.cpp driver_compiler.cpp image_rewriter.cpp
  injection.cpp module_loads.cpp traced_context.cpp ${calibration_image})
target_link_libraries(warpglass_collect PRIVATE warpglass_system warpglass_recording)
target_link_options(warpglass_collect PRIVATE -static-libstdc++ -static-libgcc
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-z,nodelete LINKER:-z,defs)
