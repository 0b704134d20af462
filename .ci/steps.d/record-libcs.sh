#!/usr/bin/env bash
# Runs the recorder's scenarios on musl and on the oldest glibc, and checks their traces with the
# native tools.
set -euo pipefail

# The system's C++ library needs the system's C library, so there is no C++ compiler.
export CXX=false

# Takes the name of the C library, the loader that programs must use, and the compiler's command.
check() {
  local build=build-record-$1

  echo "With $1:"
  if [ ! -e "$build/build.ninja" ]; then
    CC=$3 meson setup "$build" -Dwerror=true -Ddebug=false -Dtools=false -Dviewer=false >/dev/null
  fi
  ninja -C "$build" record-scenarios --quiet
  readelf --program-headers "$build/tests/record/scenario" | grep -F "interpreter: $2"
  CPROF_TEST_SCENARIOS=$PWD/$build/tests/record \
    "$CPROF_CI_BUILD/tests/record/test-record" | grep -v '^# '
}

# musl-gcc does not see the kernel's headers, and must not see glibc's, which lie beside them.
headers=$CPROF_CI_TOOLS/kernel-headers
mkdir -p "$headers"
ln -sf /usr/include/{linux,asm-generic,"$(gcc -print-multiarch)/asm"} "$headers"
check musl /lib/ld-musl "musl-gcc -idirafter $headers \
  -Wl,--build-id,--export-dynamic-symbol=__cyg_profile_func_*"

prefix=$CPROF_CI_TOOLS/old-glibc
sysroot=$prefix/x86_64-conda-linux-gnu/sysroot
if [ ! -d "$sysroot" ]; then
  echo "Skipped: the old glibc is not installed"
  exit 0
fi
loader=$sysroot/lib64/ld-linux-x86-64.so.2
check old-glibc "$loader" "gcc --sysroot=$sysroot -B$sysroot/usr/lib64 \
  -Wl,--dynamic-linker=$loader,--disable-new-dtags,-rpath,$sysroot/lib64:$prefix/lib"
