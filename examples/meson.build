executable('compress', 'compress.c', dependencies: [cprof_dep, zlib_dep])
