preload_install_dir = get_option('libdir') / 'cprof'

# It is loaded into programs that were built without a sanitizer, and binds at once because lazy
# binding needs more stack than a signal handler may have.
preload_library = shared_module(
  'cprof-timers',
  files('../base/proc-maps.c', 'send.c', 'timers.c'),
  include_directories: private_include,
  dependencies: [threads_dep, dl_dep],
  gnu_symbol_visibility: 'hidden',
  link_args: '-Wl,-z,now',
  override_options: ['b_sanitize=none'],
  install: true,
  install_dir: preload_install_dir,
)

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
