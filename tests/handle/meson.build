handle_programs = [
  executable(
    'threads',
    'threads.c',
    c_args: '-DIS_SANITIZED=@0@'.format(get_option('b_sanitize') == 'none' ? 0 : 1),
    dependencies: cprof_dep,
  ),
]

if get_option('b_sanitize') == 'none' and cc.has_link_argument('-fsanitize=thread')
  handle_programs += executable(
    'threads-tsan',
    'threads.c',
    recorder_sources,
    c_args: ['-fsanitize=thread', '-DIS_SANITIZED=1'],
    link_args: '-fsanitize=thread',
    dependencies: [private_dep, threads_dep, dl_dep],
  )
endif

test(
  'handle',
  executable('test-handle', 'test-handle.c', dependencies: [test_support_dep, cprof_dep]),
  depends: [cprof_exe, handle_programs],
  suite: 'handle',
  kwargs: test_defaults,
)
