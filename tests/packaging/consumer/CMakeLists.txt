cmake_minimum_required (VERSION 3.16)
project (consumer C)

find_package (cprof REQUIRED COMPONENTS sampling trace)

add_executable (host host.c)
target_link_libraries (host PRIVATE cprof::cprof ${CMAKE_DL_LIBS})
add_library (plugin MODULE plugin.c)
target_link_libraries (plugin PRIVATE cprof::cprof)

file (GLOB names ../public-names/*.c)
add_executable (public-names ${names})
target_link_libraries (public-names PRIVATE cprof::sampling cprof::trace)
