project('consumer', 'c', default_options: ['c_std=c99'])

cprof_dep = dependency('cprof', default_options: ['viewer=false', 'tools=false'])

executable('host', 'host.c', dependencies: cprof_dep)
shared_module('plugin', 'plugin.c', dependencies: cprof_dep)
