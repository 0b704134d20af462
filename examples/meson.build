# Distributions strip the shared zlib, but the archive still has the names of its inner functions.
zlib_archive = cc.find_library('z', static: true, required: false)
executable(
  'compress',
  'compress.c',
  dependencies: [cprof_dep, zlib_archive.found() ? zlib_archive : zlib_dep],
)
flame_graph_example = executable('flame-graph', 'flame-graph.c', dependencies: cprof_trace_dep)

# The guide's programs are optimised in every build, since it shows how inlined code is found.
as_in_guide = ['optimization=2', 'debug=true']
game_exe = executable(
  'game',
  'game.c',
  dependencies: [cprof_dep, math_dep],
  override_options: as_in_guide,
)
guide_examples = [game_exe]

# These link nothing of cprof's.
unmodified = { 'dependencies': threads_dep, 'override_options': as_in_guide + 'b_sanitize=none' }
guide_examples += executable('bank', 'bank.c', kwargs: unmodified)
if add_languages('cpp', required: false, native: false)
  guide_examples += [
    executable('log-stats', 'log-stats.cpp', kwargs: unmodified),
    executable('log-stats-fixed', 'log-stats.cpp', cpp_args: '-DFIXED', kwargs: unmodified),
  ]
endif
