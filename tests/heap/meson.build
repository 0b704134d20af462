# The programs that get profiled: optimised, but with every call and every frame kept.
heap_args = ['-O2', '-g', '-fomit-frame-pointer', '-fno-optimize-sibling-calls', '-fno-builtin']
unsanitized = { 'override_options': ['b_sanitize=none', 'b_lto=false'] }

add_languages('cpp', native: false)
heap_programs = [
  executable(
    'workload',
    'workload.c',
    'workload-stacks.c',
    # Not the whole library, which may be built with a sanitizer.
    meson.project_source_root() / 'libcprof/record/pools.c',
    c_args: heap_args,
    include_directories: public_include,
    dependencies: [threads_dep, dl_dep],
    kwargs: unsanitized,
  ),
  executable('own-allocator', 'own-allocator.c', c_args: heap_args, kwargs: unsanitized),
  shared_module(
    'overtaker',
    'overtaker.c',
    c_args: heap_args,
    dependencies: threads_dep,
    kwargs: unsanitized,
  ),
  shared_module('sized-allocator', 'sized-allocator.c', c_args: heap_args, kwargs: unsanitized),
  executable(
    'extensions',
    'extensions.c',
    c_args: heap_args,
    dependencies: dl_dep,
    kwargs: unsanitized,
  ),
  executable(
    'operators',
    'operators.cpp',
    cpp_args: [heap_args, '-std=c++17', '-fsized-deallocation'],
    kwargs: unsanitized,
  ),
]
foreach binding : ['now', 'lazy']
  heap_programs += shared_module(
    'weak-frees-' + binding,
    'weak-frees.c',
    c_args: heap_args,
    link_args: ['-Wl,-z,relro', '-Wl,-z,' + binding],
    dependencies: dl_dep,
    kwargs: unsanitized,
  )
endforeach
foreach name : ['one', 'two']
  heap_programs += shared_module(
    'plugin-' + name,
    'operators.cpp',
    cpp_args: [heap_args, '-std=c++17', '-fsized-deallocation', '-DPLUGIN=loading_' + name],
    kwargs: unsanitized,
  )
endforeach

test(
  'heap',
  executable(
    'test-heap',
    'main.c',
    'recording.c',
    'test-recording.c',
    dependencies: [test_support_dep, cprof_trace_dep],
  ),
  depends: [cprof_exe, heap_library] + heap_programs,
  suite: 'heap',
  kwargs: test_defaults,
)
