# The build tree's Python package, in python/, and the part of it that `record` puts into programs.
# Both are links, so that an edit needs no build.
set(module ${PROJECT_BINARY_DIR}/python/warpglass)
file(MAKE_DIRECTORY ${module} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(GLOB parts CONFIGURE_DEPENDS python/warpglass/*.py)
foreach(part IN LISTS parts ITEMS ${PROJECT_SOURCE_DIR}/python/warpglass/_guest
    ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib)
  get_filename_component(name ${part} NAME)
  file(CREATE_LINK ${part} ${module}/${name} SYMBOLIC)
endforeach()
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/warpglass/_guest
  ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python SYMBOLIC)

install(DIRECTORY python/warpglass/_guest/ DESTINATION lib/warpglass/python COMPONENT program
  FILES_MATCHING PATTERN *.py PATTERN __pycache__ EXCLUDE)
