import_workloads = []
foreach name, flags : {'workload': [], 'workload-traced': ['-finstrument-functions']}
  import_workloads += executable(
    name,
    'workload.c',
    c_args: ['-g', '-fno-omit-frame-pointer'] + flags,
    dependencies: threads_dep,
    override_options: ['b_sanitize=none'],
  )
endforeach

test(
  'import',
  executable(
    'test-import',
    'checker.c',
    'fuzz.c',
    'imported.c',
    'test-binary.c',
    'test-chrome.c',
    'test-folded.c',
    'test-input.c',
    'test-perf-data.c',
    'test-perf-script.c',
    'test-pprof.c',
    'test-perfetto.c',
    'test-round-trip.c',
    'test-tools.c',
    dependencies: test_support_dep,
  ),
  depends: [cprof_exe] + import_workloads,
  suite: 'import',
  kwargs: test_defaults,
)

# Built only by .ci/steps.d/fuzz.sh.
if '-fsanitize=fuzzer-no-link' in get_option('c_args')
  executable(
    'fuzz-readers',
    'checker.c',
    'fuzz-mutator.c',
    'fuzz.c',
    include_directories: include_directories('..'),
    link_args: '-fsanitize=fuzzer',
    dependencies: [private_dep, cprof_trace_dep],
  )
endif
