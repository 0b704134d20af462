# The scenarios need only libc. To check another build's, as for AArch64 or with ThreadSanitizer,
# run test-record with CPROF_TEST_SCENARIOS set to that build's tests/record folder, and
# CPROF_TEST_EMULATOR to the command that runs its programs.
scenario_programs = [
  executable(
    'scenario',
    'scenarios/api.c',
    'scenarios/jumps.c',
    'scenarios/limits.c',
    'scenarios/processes.c',
    'scenarios/scenario.c',
    'scenarios/threads.c',
    link_with: static_library(
      'instrumented',
      'scenarios/instrumented.c',
      c_args: '-finstrument-functions',
      include_directories: public_include,
    ),
    dependencies: cprof_dep,
  ),
  executable('bare-host', 'scenarios/bare-host.c', dependencies: [threads_dep, dl_dep]),
  executable(
    'file-systems',
    'scenarios/file-systems.c',
    link_args: '-Wl,--wrap=fstat64,--wrap=statx',
    dependencies: cprof_dep,
  ),
]

foreach name : ['a', 'b']
  scenario_programs += shared_module(
    'plugin-' + name,
    'scenarios/plugin.c',
    name_prefix: '',
    c_args: [
      '-DPLUGIN_NAME="plugin @0@"'.format(name),
      '-DPLUGIN_FUNCTION=function_' + name,
      '-finstrument-functions',
    ],
    dependencies: cprof_dep,
  )
endforeach

if add_languages('cpp', required: false, native: false)
  scenario_programs += executable('exceptions', 'scenarios/exceptions.cc', dependencies: cprof_dep)
endif

alias_target('record-scenarios', scenario_programs)

if with_tools
  test(
    'record',
    executable(
      'test-record',
      'model.c',
      'run.c',
      'test-files.c',
      'test-guards.c',
      'test-record.c',
      'test-ring.c',
      'test-writer.c',
      dependencies: [test_support_dep, cprof_dep],
    ),
    depends: scenario_programs + cprof_exe,
    suite: 'record',
    kwargs: test_defaults,
  )
endif
