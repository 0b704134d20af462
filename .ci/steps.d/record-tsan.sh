#!/usr/bin/env bash
# Runs the recorder's scenarios under ThreadSanitizer, any report from which fails its test.
set -euo pipefail

build="build-record-tsan"
if [ ! -e "$build/build.ninja" ]; then
  meson setup "$build" -Db_sanitize=thread -Db_lundef=false -Dtools=false -Dviewer=false >/dev/null
fi
ninja -C "$build" record-scenarios --quiet

# The sanitizer would sleep for a second at each exit, and an older one cannot cope with wide address
# randomisation.
export TSAN_OPTIONS="halt_on_error=1 atexit_sleep_ms=0"
check() {
  CPROF_TEST_SCENARIOS=$PWD/$1 setarch --addr-no-randomize \
    "$CPROF_CI_BUILD/tests/record/test-record" "${@:2}" | grep -v '^# '
}
check "$build/tests/record"

# Users link the installed library, in which the sanitizer sees calls to libc but no atomics.
mkdir -p "$build/plain"
cc -fsanitize=thread -pthread -o "$build/plain/scenario" "$build"/tests/record/scenario.p/*.o \
  "$build"/tests/record/libinstrumented.a "$CPROF_CI_BUILD/libcprof/libcprof.a"
check "$build/plain" -p /record/threads -p /record/keep-latest
