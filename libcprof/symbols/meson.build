symbols_sources = files(
  'debug-file.c',
  'debug-info.c',
  'die-names.c',
  'elf-file.c',
  'elf-symbols.c',
  'function-start.c',
  'module.c',
  'names.c',
  'plt.c',
  'ranges.c',
  'short-name-layout.c',
  'short-name.c',
  'source-files.c',
  'table.c',
)

# The C++ library is there for its demangler alone.
symbols_deps = [libdw_dep, dependency('libelf'), dl_dep, cc.find_library('stdc++')]
