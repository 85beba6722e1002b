# The part of `record --cpu` that runs in the command, outside the program.
file(GLOB recorder_sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_host_recorder STATIC ${recorder_sources})
target_link_libraries(warpglass_host_recorder PUBLIC warpglass_format static::elfutils)

# The part that is preloaded into the program. It needs nothing but the C library.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  file(GLOB guest_sources CONFIGURE_DEPENDS guest/*.cpp)
  add_library(warpglass_host MODULE ${guest_sources} frame_rule.cpp)
  target_include_directories(warpglass_host PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(warpglass_host PRIVATE -fno-exceptions -fasynchronous-unwind-tables
    -ftls-model=initial-exec -fno-sanitize=all)
  target_link_options(warpglass_host PRIVATE -static-libstdc++ -static-libgcc -fno-sanitize=all
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/guest/versions.map LINKER:--as-needed
    LINKER:--exclude-libs,ALL LINKER:-z,now LINKER:-z,defs)
  add_dependencies(warpglass_host_recorder warpglass_host)
  install(TARGETS warpglass_host LIBRARY DESTINATION lib/warpglass COMPONENT program)
endif()
