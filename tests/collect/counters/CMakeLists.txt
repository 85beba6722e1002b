add_suite(collect_counters warpglass_analysis)
add_dependencies(${suite} other_cupti cupti_user)

# It has only the name and the version of a CUPTI.
add_library(other_cupti SHARED other_cupti/version.cpp)
set_target_properties(other_cupti PROPERTIES
  OUTPUT_NAME cupti SUFFIX .so.${CUDAToolkit_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/other_cupti)
add_library(cupti_user MODULE other_cupti/user.cpp)
target_link_libraries(cupti_user PRIVATE other_cupti)
set_target_properties(cupti_user PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

target_compile_definitions(${suite} PRIVATE
  CUPTI_USER="$<TARGET_FILE:cupti_user>"
  OTHER_CUPTI="$<TARGET_FILE:other_cupti>" COUNTER_IMAGE="${CMAKE_CURRENT_SOURCE_DIR}/h100.image")
