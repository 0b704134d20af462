cplusplus_programs = []
if add_languages('cpp', required: false, native: false)
  cplusplus_programs += executable(
    'sections',
    'sections.cc',
    override_options: ['cpp_std=c++20'],
    dependencies: cprof_dep,
  )
endif

test(
  'cplusplus',
  executable('test-cplusplus', 'test-cplusplus.c', dependencies: [test_support_dep, cprof_dep]),
  depends: cplusplus_programs + cprof_exe,
  suite: 'cplusplus',
  kwargs: test_defaults,
)
