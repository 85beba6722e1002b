if(NOT TARGET warpglass_host)
  return()
endif()

add_executable(host_cases program/host_cases.cpp)
target_compile_options(host_cases PRIVATE -O2 -g -fomit-frame-pointer -fno-sanitize=all)
target_link_options(host_cases PRIVATE -fno-sanitize=all)
target_link_libraries(host_cases PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

add_suite(warpglass_output warpglass_host_recorder)
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/analysis/calls/profile_builder.cpp)
add_dependencies(${suite} host_cases)
target_compile_definitions(${suite} PRIVATE
  HOST_RECORDING="${PROJECT_SOURCE_DIR}/examples/recordings/timeline-cpu.wgp")
