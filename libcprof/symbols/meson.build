symbols_sources = files(
  'debug-file.c',
  'debug-info.c',
  'die-names.c',
  'die-spelling.c',
  'elf-file.c',
  'elf-symbols.c',
  'folded.c',
  'function-start.c',
  'module.c',
  'names.c',
  'plt.c',
  'ranges.c',
  'rust-names.c',
  'short-name-layout.c',
  'short-name.c',
  'source-files.c',
  'split-dwarf.c',
  'table.c',
)

# The C++ library is there for its demangler alone.
symbols_deps = [libdw_dep, dependency('libelf'), dl_dep, cc.find_library('stdc++')]

# For cprof's own programs only: rust-names.h says why.
rust_demangler_dep = cc.find_library('iberty', required: false)
if rust_demangler_dep.found()
  rust_demangler_dep = declare_dependency(dependencies: rust_demangler_dep, link_args: '-Wl,-u,rust_demangle')
endif
