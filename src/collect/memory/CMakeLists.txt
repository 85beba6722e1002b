set(survey_image ${CMAKE_CURRENT_BINARY_DIR}/survey.fatbin)
add_collector_image(${survey_image} survey_kernel.cu survey.cpp)

file(GLOB memory_sources CONFIGURE_DEPENDS *.cpp)
add_library(warpglass_memory STATIC ${memory_sources} ${survey_image})
target_link_libraries(warpglass_memory PUBLIC warpglass_system)
