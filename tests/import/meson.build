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
    'imported.c',
    'test-chrome.c',
    'test-folded.c',
    'test-input.c',
    'test-perf-script.c',
    'test-tools.c',
    dependencies: test_support_dep,
  ),
  depends: import_workloads,
  suite: 'import',
  kwargs: test_defaults,
)
