# add_layer(NAME library...): every source file under src/NAME, as the static library warpglass_NAME.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(warpglass_${name} STATIC ${sources})
  target_link_libraries(warpglass_${name} PUBLIC ${ARGN})
endfunction()

add_layer(base static::fmt static::zstd Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(warpglass_base PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(warpglass_base PUBLIC WARPGLASS_VERSION="${PROJECT_VERSION}")
add_layer(binary warpglass_base static::lz4 static::xxhash static::elfutils)
# The collector must not get elfutils, which cannot go into a shared library.
set_source_files_properties(binary/elf/device_code.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_layer(instrument warpglass_binary)
add_layer(format warpglass_base static::xxhash)
add_layer(cuda warpglass_format)
target_include_directories(warpglass_cuda SYSTEM
  PUBLIC ${CUDAToolkit_INCLUDE_DIRS} ${CUPTI_INCLUDE_DIR})
add_layer(replay warpglass_cuda warpglass_instrument)
embed_kernels(warpglass_replay replay/gpu_aids)
add_layer(profile warpglass_format warpglass_binary)
add_subdirectory(rules)
add_layer(analysis warpglass_profile warpglass_rules)
add_layer(output warpglass_analysis nlohmann_json::nlohmann_json static::sqlite static::zlib
  static::libevent)
add_layer(view warpglass_output static::png)
include(Viewer)
add_subdirectory(collect)
add_subdirectory(host)
add_subdirectory(record)
add_subdirectory(cli)
