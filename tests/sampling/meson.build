# The programs that get profiled: optimised, without frame pointers, whatever the build is.
sampled = {
  'c_args': ['-O2', '-g', '-fomit-frame-pointer', '-fno-optimize-sibling-calls'],
  'override_options': ['b_sanitize=none'],
  'dependencies': [threads_dep, dl_dep],
}

sampling_workload = executable('workload', 'workload.c', 'workload-stacks.c', kwargs: sampled)
sampling_programs = [
  sampling_workload,
  executable('switches', 'switches.c', kwargs: sampled),
  shared_module('machine', 'machine.c', kwargs: sampled),
  executable('snapshots', 'snapshots.c', link_args: '-static', kwargs: sampled),
  executable('self', 'self.c', dependencies: cprof_sampling_dep),
]
foreach name : ['first', 'other']
  sampling_programs += shared_module(
    'plugin-' + name,
    'plugin.c',
    c_args: ['-O2', '-g', '-DPLUGIN_WORK=work_in_' + name],
    override_options: ['b_sanitize=none'],
  )
endforeach

test(
  'sampling',
  executable(
    'test-sampling',
    'main.c',
    'test-budget-plan.c',
    'test-budget.c',
    'test-calibrate.c',
    'test-calibration-step.c',
    'test-debug-files.c',
    'test-fallback.c',
    'test-memory.c',
    'test-mailbox.c',
    'test-lives.c',
    'test-machines.c',
    'test-record.c',
    'test-self.c',
    'test-signals.c',
    'test-stacks.c',
    'test-tables.c',
    'test-unwind.c',
    c_args: preload_c_args,
    dependencies: [test_support_dep, cprof_sampling_dep],
  ),
  depends: [cprof_exe, preload_library, perf_workload] + sampling_programs,
  suite: 'sampling',
  kwargs: test_defaults,
)
