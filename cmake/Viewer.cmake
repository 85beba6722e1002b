# Bundles viewer/ into one page, and links that and a font into the view layer.
find_program(NPM npm REQUIRED)
find_program(NODE node REQUIRED)
find_file(PICTURE_FONT DejaVuSans.ttf REQUIRED
  PATHS /usr/share/fonts/truetype/dejavu /usr/share/fonts/dejavu-sans-fonts /usr/share/fonts/dejavu
    /usr/share/fonts/TTF /usr/share/fonts/truetype)

set(viewer ${PROJECT_SOURCE_DIR}/viewer)
set(packages ${viewer}/node_modules/.package-lock.json)
add_custom_command(OUTPUT ${packages} DEPENDS ${viewer}/package-lock.json
  WORKING_DIRECTORY ${viewer} VERBATIM
  COMMAND ${NPM} ci --ignore-scripts --no-audit --no-fund --loglevel=error)

file(GLOB_RECURSE viewer_sources CONFIGURE_DEPENDS ${viewer}/src/*)
set(page ${PROJECT_BINARY_DIR}/viewer/page.html)
add_custom_command(OUTPUT ${page} DEPENDS ${packages} ${viewer}/bundle.js ${viewer_sources}
  WORKING_DIRECTORY ${viewer} VERBATIM COMMAND ${NODE} bundle.js ${page})

target_sources(warpglass_view PRIVATE ${page})
set_source_files_properties(view/page/assets.cpp PROPERTIES OBJECT_DEPENDS ${page}
  COMPILE_DEFINITIONS "VIEWER_PAGE=\"${page}\";VIEWER_FONT=\"${PICTURE_FONT}\"")
