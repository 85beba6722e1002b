add_library(kill_at_step MODULE program/kill_at_step.cpp)
set_target_properties(kill_at_step PROPERTIES CXX_VISIBILITY_PRESET default
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(kill_at_step PRIVATE ${CMAKE_DL_LIBS})

add_suite(warpglass_format)
add_dependencies(${suite} guest_cases kill_at_step)
target_compile_definitions(${suite} PRIVATE GUEST_CASES="$<TARGET_FILE:guest_cases>"
  FAKE_CUDA="$<TARGET_FILE_DIR:fake_cuda>" KILL_AT_STEP="$<TARGET_FILE:kill_at_step>")
