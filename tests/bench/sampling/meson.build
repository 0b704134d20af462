bench_sampling = executable(
  'bench-sampling',
  'sampling.c',
  c_args: '-DSOURCE_DIR="@0@"'.format(meson.project_source_root()),
  dependencies: [bench_dep, json_dep],
)

foreach name : ['python', 'overhead', 'stacks']
  benchmark(
    'sampling-' + name,
    bench_sampling,
    args: name,
    depends: [cprof_exe, preload_library],
    kwargs: bench_defaults,
  )
endforeach
