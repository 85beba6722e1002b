find_package(CUDAToolkit 12.6 REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

find_path(UTF8_INCLUDE_DIR utf8.h REQUIRED)
include_directories(SYSTEM ${UTF8_INCLUDE_DIR})
find_path(CUPTI_INCLUDE_DIR cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CUDAToolkit_BIN_DIR}/../extras/CUPTI/include)

# Static, so that the collector brings no library into a program that may have its own version,
# and so that the package runs anywhere.
function(import_static target)
  add_library(${target} INTERFACE IMPORTED)
  foreach(name IN LISTS ARGN)
    find_library(STATIC_${name} lib${name}.a REQUIRED)
    target_link_libraries(${target} INTERFACE ${STATIC_${name}})
  endforeach()
endfunction()

import_static(static::zstd zstd)
import_static(static::lz4 lz4)
import_static(static::xxhash xxhash)
import_static(static::zlib z)
import_static(static::png png z)
import_static(static::sqlite sqlite3)
import_static(static::libevent event_extra event_core)
import_static(static::elfutils dw elf z zstd)

if(fmt_VERSION_MAJOR EQUAL 9)
  add_library(static_fmt STATIC ${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp)
  target_include_directories(static_fmt SYSTEM
    PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
  add_library(static::fmt ALIAS static_fmt)
else()
  add_library(static::fmt ALIAS fmt::fmt-header-only)
endif()
