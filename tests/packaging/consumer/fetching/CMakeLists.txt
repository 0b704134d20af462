# A project in C++ alone, whose settings would break the recorder if they applied to it.
cmake_minimum_required (VERSION 3.16)
project (consumer CXX)

set (CMAKE_C_STANDARD 90)
set (CMAKE_C_EXTENSIONS OFF)
set (CMAKE_C_VISIBILITY_PRESET hidden)
set (CMAKE_UNITY_BUILD ON)
set (BUILD_SHARED_LIBS ON)
add_compile_options (-Wall -Wextra -Wpedantic -Wnon-virtual-dtor -Werror -ffast-math -fno-rtti)
add_compile_options ("$<$<COMPILE_LANGUAGE:CXX>:-Wshadow;-Wundef;-Wcast-align>")
add_compile_definitions ($<$<COMPILE_LANGUAGE:C>:CPROF_DISABLE>)

include (FetchContent)
FetchContent_Declare (cprof GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable (cprof)

set_source_files_properties (../host.c ../plugin.c PROPERTIES LANGUAGE CXX)
add_executable (host ../host.c)
target_link_libraries (host PRIVATE cprof::cprof ${CMAKE_DL_LIBS})
add_library (plugin MODULE ../plugin.c)
target_link_libraries (plugin PRIVATE cprof::cprof)
