add_suite(warpglass_format)
