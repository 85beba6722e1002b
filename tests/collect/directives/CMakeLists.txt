add_suite()
add_dependencies(${suite} fake_cuda)
target_compile_definitions(${suite} PRIVATE FAKE_CUDA="$<TARGET_FILE_DIR:fake_cuda>")
