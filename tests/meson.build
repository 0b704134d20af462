# Every test speaks TAP. Give each `kwargs: test_defaults` and its folder's name as the suite.
test_defaults = {
  'protocol': 'tap',
  'timeout': 300,
  'env': {
    'CPROF_TEST_BUILD_DIR': meson.project_build_root(),
    'CPROF_TEST_SOURCE_DIR': meson.project_source_root(),
    'DEBUGINFOD_URLS': '',
    'LC_ALL': 'C.UTF-8',
  },
}

# What tests/run uses. The wrapper limits the time of each single test, in place of the program's.
add_test_setup(
  'keep_going',
  exe_wrapper: [find_program('python3'), meson.current_source_dir() / 'support/keep-going.py'],
  timeout_multiplier: 0,
)

if with_tools
  subdir('support')
endif

# A build without the tools still has the recorder's test programs, to run under qemu.
subdir('record')
subdir('backends')

if with_tools
  subdir('format')
  subdir('handle')
  subdir('packaging')
  subdir('perf')
  subdir('symbols')
  subdir('sampling')
  subdir('waits')
  subdir('preload')
  subdir('heap')
  subdir('locks')
  subdir('flight')
  subdir('trace')
  subdir('native')
  subdir('import')
  subdir('export')
  subdir('diff')
  subdir('cplusplus')
  subdir('cli')
endif

if with_viewer
  subdir('viewer')
endif

if with_tools
  subdir('bench')
endif
