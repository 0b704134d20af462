executable('compress', 'compress.c', dependencies: [cprof_dep, zlib_dep])
flame_graph_example = executable('flame-graph', 'flame-graph.c', dependencies: cprof_trace_dep)

# Optimised in every build, since the viewer's manual shows how its inlined code is found.
game_exe = executable(
  'game',
  'game.c',
  dependencies: [cprof_dep, math_dep],
  override_options: ['optimization=2', 'debug=true'],
)
