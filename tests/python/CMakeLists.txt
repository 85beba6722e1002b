set(WARPGLASS_PYTHON python3 CACHE STRING "A Python with pytest, pyarrow and pandas")

add_test(NAME Python COMMAND ${WARPGLASS_PYTHON} -m pytest -p no:cacheprovider -rs
  ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Python PROPERTIES LABELS python TIMEOUT 900 COST 100
  ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;WARPGLASS_BUILD=${PROJECT_BINARY_DIR}")
