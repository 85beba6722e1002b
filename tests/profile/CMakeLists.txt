add_suite(warpglass_profile collect_core nlohmann_json::nlohmann_json)
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/gpu/environment.cpp)
add_dependencies(${suite} guest_cases sharing_images)

set(folder ${CMAKE_CURRENT_BINARY_DIR}/images)
set(images)
macro(add_planted_image name)
  add_cuda_image(${folder}/${name}.cubin SOURCES ${CMAKE_CURRENT_SOURCE_DIR}/kernels/planted.cu
    FLAGS -cubin ${ARGN})
  list(APPEND images ${folder}/${name}.cubin)
endmacro()
list(GET WARPGLASS_ARCHITECTURES -1 newest)
add_planted_image(lines -arch=sm_90 -lineinfo)
add_planted_image(linked -arch=sm_90 -lineinfo -rdc=true -dlink)
add_planted_image(debug -arch=sm_90 -G -src-in-ptx)
add_planted_image(newest -arch=sm_${newest} -lineinfo)
add_custom_target(sharing_images DEPENDS ${images})

target_compile_definitions(${suite} PRIVATE GUEST_CASES="$<TARGET_FILE:guest_cases>"
  FAKE_CUDA="$<TARGET_FILE_DIR:fake_cuda>" PLANTED_IMAGES="${folder}")

add_subfolders()
