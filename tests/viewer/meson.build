sample_trace_dep = declare_dependency(
  link_with: static_library('sample-trace', 'sample-trace.c', dependencies: test_support_dep),
  dependencies: test_support_dep,
)

# The application's logic and its desktop files, with no display.
test(
  'viewer-app',
  executable(
    'test-app',
    'app-desktop.c',
    'app-main.c',
    'app-record.c',
    'app-source.c',
    'app-translations.c',
    dependencies: [sample_trace_dep, viewer_model_dep],
  ),
  depends: [cprof_exe, desktop_file, metainfo_file],
  suite: 'viewer',
  kwargs: test_defaults,
)

# The model and the painter behind the charts, with no display.
chart_traces_dep = declare_dependency(
  link_with: static_library(
    'chart-traces',
    'chart-traces.c',
    dependencies: [test_support_dep, viewer_model_dep],
  ),
  dependencies: [test_support_dep, viewer_paint_dep, cprof_dep],
)
test(
  'viewer-charts',
  executable(
    'test-charts',
    'chart-document.c',
    'chart-main.c',
    'chart-paint.c',
    'chart-scene.c',
    'chart-screen.c',
    'chart-text.c',
    'chart-waits.c',
    dependencies: chart_traces_dep,
  ),
  suite: 'viewer',
  kwargs: test_defaults,
)

# The real window, on an X server of its own. It takes longest, so it starts first.
x11_deps = [toolkit_dep, dependency('gtk4-x11'), dependency('x11')]
drag_source_exe = executable(
  'drag-source',
  'drag-source.c',
  dependencies: x11_deps,
  override_options: ['b_sanitize=none'],
)
harness_sources = files('harness-input.c', 'harness-leaks.c', 'harness.c')
harness_deps = [sample_trace_dep, chart_traces_dep, viewer_dep] + x11_deps

# harness-leaks.c says how our leaks are told from GTK's. It needs the sanitizer in a shared library.
libunwind_dep = dependency('libunwind', required: false)
finds_leaks = 'address' in get_option('b_sanitize') and cc.get_id() == 'gcc' and libunwind_dep.found()
if finds_leaks
  harness_deps += [libunwind_dep, declare_dependency(compile_args: '-DHAVE_LEAK_SANITIZER')]
endif
window_env = test_defaults['env'] + {
  'ASAN_OPTIONS': 'fast_unwind_on_malloc=1:detect_leaks=@0@'.format(finds_leaks.to_int()),
  'G_SLICE': 'always-malloc',
}

test(
  'viewer-window',
  executable(
    'test-window',
    harness_sources,
    'window-charts.c',
    'window-compare.c',
    'window-desktop.c',
    'window-explore.c',
    'window-heap.c',
    'window-main.c',
    'window-open.c',
    'window-process.c',
    'window-record.c',
    'window-save.c',
    'window-source.c',
    dependencies: harness_deps,
  ),
  depends: [compiled_schemas, cprof_exe, drag_source_exe, game_exe, translations, viewer_exe]
  + flight_programs,
  suite: 'viewer',
  kwargs: test_defaults + {'env': window_env, 'priority': 1},
)

executable(
  'screenshots',
  harness_sources,
  'screenshots.c',
  dependencies: harness_deps,
  build_by_default: false,
)
