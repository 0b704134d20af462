preload_install_dir = get_option('libdir') / 'cprof'

# The library links nothing, so that it loads into any program, and binds at once because lazy
# binding needs more stack than a signal handler may have. A library with more stand-ins, which not
# every host should get, is these sources and options plus its own.
preload_sources = files(
  '../base/proc-maps.c',
  'capture.c',
  'exec.c',
  'freestanding.c',
  'host.c',
  'inspect.c',
  'limits.c',
  'real.c',
  'send-mappings.c',
  'send-process.c',
  'send.c',
  'signal-action.c',
  'signal-frame.c',
  'signal-mask.c',
  'signal-stack.c',
  'sleeps.c',
  'threads.c',
  'timers.c',
)
preload_options = {
  'c_args': [
    '-ffreestanding',
    '-fasynchronous-unwind-tables',
    '-fno-stack-protector',
    '-U_FORTIFY_SOURCE',
    # Wide copies of what was just stored word by word would stall the hooks.
    '-fno-tree-vectorize',
    '-fno-tree-slp-vectorize',
    host_machine.cpu_family() == 'aarch64' ? ['-mno-outline-atomics'] : [],
  ],
  'include_directories': private_include,
  'gnu_symbol_visibility': 'hidden',
  'link_args': ['-nostdlib', '-Wl,-z,now', '-Wl,-Bsymbolic-functions'],
  # Some stand-ins must leave no frame, which takes an optimised tail call.
  'override_options': ['optimization=2', 'b_sanitize=none', 'b_lto=false', 'b_coverage=false'],
  'install': true,
  'install_dir': preload_install_dir,
}
preload_library = shared_module('cprof-timers', preload_sources, kwargs: preload_options)
heap_sources = files(
  'frame-rule.c',
  'heap-blocks.c',
  'heap-events.c',
  'heap-extensions.c',
  'heap-lane.c',
  'heap-malloc.c',
  'heap-mmap.c',
  'heap-new.c',
  'heap.c',
  'redirect.c',
  'walk.c',
)
heap_library = shared_module('cprof-heap', preload_sources, heap_sources, kwargs: preload_options)

lock_sources = files('lock-joins.c', 'lock-mutexes.c', 'lock-signals.c', 'locks.c')
lock_options = preload_options
if host_machine.cpu_family() == 'x86_64'
  lock_options += {
    'link_args': preload_options['link_args']
    + ['-Wl,--version-script=' + meson.current_source_dir() / 'locks.map'],
    'link_depends': 'locks.map',
  }
endif
lock_libraries = [
  shared_module('cprof-locks', preload_sources, lock_sources, kwargs: lock_options),
  shared_module('cprof-heap-locks', preload_sources, heap_sources, lock_sources, kwargs: lock_options),
]

# Where `cprof record` looks for it. The relative path holds even if the prefix is moved.
preload_from_bindir = get_option('prefix') / preload_install_dir
if not get_option('bindir').startswith('/')
  preload_from_bindir = ''
  foreach part : get_option('bindir').split('/')
    preload_from_bindir += '../'
  endforeach
  preload_from_bindir = preload_from_bindir / preload_install_dir
endif
preload_c_args = [
  '-DCPROF_PRELOAD_NAME="libcprof-timers.so"',
  '-DCPROF_PRELOAD_DIR="@0@"'.format(get_option('prefix') / preload_install_dir),
  '-DCPROF_PRELOAD_FROM_BINDIR="@0@"'.format(preload_from_bindir),
]
