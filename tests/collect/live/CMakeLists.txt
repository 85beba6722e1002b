# It has the name of the driver's library, so the sensors find it once the tests have loaded it.
add_library(fake_nvml SHARED fake_nvml/nvml.cpp)
set_target_properties(fake_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1
  CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/fake_nvml)

add_suite(collect_live collect_sensors warpglass_output)
add_dependencies(${suite} fake_nvml)
target_compile_definitions(${suite} PRIVATE
  FAKE_NVML="$<TARGET_FILE:fake_nvml>")
