# For find_package (cprof [COMPONENTS sampling trace]): defines cprof::cprof and a target for each
# component, from the pkg-config files that were installed with this one.
include (CMakeFindDependencyMacro)
find_dependency (PkgConfig)

set (_cprof_saved_path "$ENV{PKG_CONFIG_PATH}")
set (ENV{PKG_CONFIG_PATH} "${CMAKE_CURRENT_LIST_DIR}/../../pkgconfig:${_cprof_saved_path}")

foreach (_cprof_part cprof ${cprof_FIND_COMPONENTS})
  string (REPLACE "cprof-cprof" "cprof" _cprof_module "cprof-${_cprof_part}")
  pkg_check_modules (cprof_${_cprof_part} QUIET IMPORTED_TARGET ${_cprof_module})

  if (cprof_${_cprof_part}_FOUND AND NOT TARGET cprof::${_cprof_part})
    add_library (cprof::${_cprof_part} INTERFACE IMPORTED)
    target_link_libraries (cprof::${_cprof_part} INTERFACE PkgConfig::cprof_${_cprof_part})
  elseif (NOT cprof_${_cprof_part}_FOUND
          AND (_cprof_part STREQUAL "cprof" OR cprof_FIND_REQUIRED_${_cprof_part}))
    set (cprof_FOUND FALSE)
    set (cprof_NOT_FOUND_MESSAGE "pkg-config cannot find ${_cprof_module}, or a library that it needs")
  endif ()
endforeach ()

set (ENV{PKG_CONFIG_PATH} "${_cprof_saved_path}")
