executable('compress', 'compress.c', dependencies: [cprof_dep, zlib_dep])
executable('flame-graph', 'flame-graph.c', dependencies: cprof_trace_dep)
