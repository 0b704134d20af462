# For FetchContent and add_subdirectory(): defines cprof::cprof, the recorder, and installs nothing.
# The cprof command, the viewer and the other libraries are built by Meson.
cmake_minimum_required (VERSION 3.16...3.31)
project (cprof LANGUAGES C)

if (NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message (FATAL_ERROR "cprof's recorder needs Linux. Elsewhere, add only libcprof/include and define CPROF_DISABLE.")
endif ()

set_property (DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libcprof/recorder-sources.txt)
file (STRINGS libcprof/recorder-sources.txt sources REGEX "\\.c$")
list (TRANSFORM sources PREPEND libcprof/)

add_library (cprof STATIC ${sources})
add_library (cprof::cprof ALIAS cprof)
target_include_directories (cprof BEFORE PRIVATE libcprof libcprof/include)
target_include_directories (cprof SYSTEM INTERFACE libcprof/include)
target_link_libraries (cprof PRIVATE pthread ${CMAKE_DL_LIBS})

# The including project's settings reach this folder too. These undo the ones that would break the
# recorder, or slow it and so add to the times that it measures.
set_target_properties (
  cprof
  PROPERTIES C_STANDARD 11
             C_EXTENSIONS ON
             C_CLANG_TIDY ""
             INTERPROCEDURAL_OPTIMIZATION OFF
             POSITION_INDEPENDENT_CODE ON
             UNITY_BUILD OFF)
# GCC complains of each option for C++ in each file, even under -w.
get_target_property (options cprof COMPILE_OPTIONS)
if (options)
  list (FILTER options EXCLUDE REGEX "^-(W[^,<>]*|std=[^<>]*|f(no-)?rtti|fvisibility-inlines-hidden)$")
  set_target_properties (cprof PROPERTIES COMPILE_OPTIONS "${options}")
endif ()
target_compile_definitions (cprof PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
target_compile_options (
  cprof PRIVATE -O2 -w -UCPROF_DISABLE -fno-fast-math -fvisibility=default
                $<$<C_COMPILER_ID:GNU>:-fno-instrument-functions>)

# Exporting the library makes a plugin that has its own copy use the program's: one trace.
include (CheckCSourceCompiles)
set (CMAKE_REQUIRED_LINK_OPTIONS "-Wl,--export-dynamic-symbol=cprof_*")
check_c_source_compiles ("int main (void) { return 0; }" CPROF_LINKER_EXPORTS_BY_PATTERN)
if (CPROF_LINKER_EXPORTS_BY_PATTERN)
  target_link_options (cprof INTERFACE ${CMAKE_REQUIRED_LINK_OPTIONS})
endif ()
