add_suite(warpglass_output)
