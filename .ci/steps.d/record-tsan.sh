#!/usr/bin/env bash
# Runs the recorder's scenarios under ThreadSanitizer, any report from which fails its test.
set -euo pipefail

build="build-record-tsan"
if [ ! -e "$build/build.ninja" ]; then
  meson setup "$build" -Db_sanitize=thread -Db_lundef=false -Dtools=false -Dviewer=false >/dev/null
fi
ninja -C "$build" record-scenarios --quiet

# By default it sleeps for a second at exit, and older ones cannot cope with wide address
# randomisation.
TSAN_OPTIONS="halt_on_error=1 atexit_sleep_ms=0" CPROF_TEST_SCENARIOS=$PWD/$build/tests/record \
  setarch --addr-no-randomize "$CPROF_CI_BUILD/tests/record/test-record" | grep -v '^# '
