# The shipped probes and their headers are built in, so the program needs to find nothing at run time.
file(GLOB probe_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/probes/*.cu
  ${PROJECT_SOURCE_DIR}/include/warpglass/probe.cuh ${PROJECT_SOURCE_DIR}/include/warpglass/probe/*)
set(entries)
foreach(path IN LISTS probe_files)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  string(APPEND entries "{\"${path}\", R\"cuda(${text})cuda\"},\n")
endforeach()
file(CONFIGURE OUTPUT shipped_probes.inc CONTENT "@entries@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_record STATIC ${sources})
target_include_directories(warpglass_record PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(warpglass_record
  PUBLIC warpglass_analysis warpglass_host_recorder warpglass_replay)
