file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(warpglass ${sources})
target_link_libraries(warpglass PRIVATE warpglass_view warpglass_record CLI11::CLI11)
# The package must run on machines with an older C++ runtime.
target_link_options(warpglass PRIVATE -static-libstdc++ -static-libgcc)
