# What the package holds. Nothing in it depends on the folder where it is unpacked. The component
# `program` is what the wheel holds too.
install(TARGETS warpglass RUNTIME DESTINATION bin COMPONENT program)
install(TARGETS warpglass_collect LIBRARY DESTINATION lib/warpglass COMPONENT program)
if(TARGET transport)
  install(TARGETS transport imbalance bottlenecks RUNTIME DESTINATION bin)
endif()
install(FILES include/warpglass/control.h include/warpglass/counters.h include/warpglass/phase.cuh
  include/warpglass/probe.cuh DESTINATION include/warpglass)
install(DIRECTORY include/warpglass/probe DESTINATION include/warpglass)
install(FILES README.md CHANGELOG.md DESTINATION .)
install(DIRECTORY docs examples probes rules DESTINATION . PATTERN CMakeLists.txt EXCLUDE)

# The notices of the libraries that are linked in, as Debian and Ubuntu give them, and the licences
# to which those refer.
foreach(package fonts-dejavu-core libcli11-dev libdw-dev libelf-dev libevent-dev libfmt-dev liblz4-dev
    libpng-dev libprotozero-dev libsqlite3-dev libstb-dev libstdc++6 libtomlplusplus-dev
    libutfcpp-dev libxxhash-dev libzstd-dev nlohmann-json3-dev robin-map-dev zlib1g-dev)
  get_filename_component(notice /usr/share/doc/${package}/copyright REALPATH)
  string(REGEX REPLACE "-dev$" "" library ${package})
  install(FILES ${notice} DESTINATION licenses RENAME ${library}.txt
    COMPONENT program)
endforeach()
foreach(package preact @fontsource-variable/inter)
  get_filename_component(library ${package} NAME)
  install(FILES viewer/node_modules/${package}/LICENSE DESTINATION licenses RENAME ${library}.txt
    COMPONENT program)
endforeach()
foreach(license Apache-2.0 GPL-2 GPL-3 LGPL-3)
  install(FILES /usr/share/common-licenses/${license} DESTINATION licenses/common-licenses
    COMPONENT program)
endforeach()
