# The tests compile the files in programs/ themselves, with each compiler and linker installed.
test(
  'symbols',
  executable(
    'test-symbols',
    'main.c',
    'test-annotate.c',
    'test-debug-files.c',
    'test-forms.c',
    'test-names.c',
    'test-recorded.c',
    'test-short-names.c',
    'test-stored-source.c',
    'test-tables.c',
    c_args: rust_demangler_dep.found() ? ['-DHAVE_RUST_DEMANGLER'] : [],
    dependencies: test_support_dep,
  ),
  suite: 'symbols',
  kwargs: test_defaults,
)
