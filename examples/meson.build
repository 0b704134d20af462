# Distributions strip the shared zlib, but the archive still has the names of its inner functions.
zlib_archive = cc.find_library('z', static: true, required: false)
executable(
  'compress',
  'compress.c',
  dependencies: [cprof_dep, zlib_archive.found() ? zlib_archive : zlib_dep],
)
flame_graph_example = executable('flame-graph', 'flame-graph.c', dependencies: cprof_trace_dep)

# Optimised in every build, since the viewer's manual shows how its inlined code is found.
game_exe = executable(
  'game',
  'game.c',
  dependencies: [cprof_dep, math_dep],
  override_options: ['optimization=2', 'debug=true'],
)
