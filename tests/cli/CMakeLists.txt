add_suite(warpglass_analysis nlohmann_json::nlohmann_json)
target_sources(${suite} PRIVATE ${PROJECT_SOURCE_DIR}/tests/analysis/calls/profile_builder.cpp)
