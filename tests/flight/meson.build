flight_programs = [
  executable('program', 'program.c', dependencies: [cprof_dep, threads_dep]),
  # For the heap's hooks: without the library, which may be built with a sanitizer.
  executable(
    'plain',
    'program.c',
    c_args: ['-O2', '-g', '-fno-optimize-sibling-calls', '-DCPROF_DISABLE'],
    include_directories: public_include,
    dependencies: threads_dep,
    override_options: ['b_sanitize=none', 'b_lto=false'],
  ),
]

test(
  'flight',
  executable(
    'test-flight',
    'main.c',
    'test-bounded.c',
    'test-editions.c',
    'test-ongoing.c',
    'test-save.c',
    dependencies: [test_support_dep, cprof_trace_dep, cprof_dep, private_dep],
  ),
  depends: [cprof_exe, preload_library, heap_library] + flight_programs + lock_libraries,
  suite: 'flight',
  kwargs: test_defaults,
)
