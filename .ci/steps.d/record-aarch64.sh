#!/usr/bin/env bash
# Runs the recorder's scenarios on AArch64 under qemu, and checks their traces with the native tools.
set -euo pipefail

build="build-aarch64"
if [ ! -e "$build/build.ninja" ]; then
  meson setup "$build" --cross-file tests/record/aarch64.ini -Dwerror=true -Dtools=false \
    -Dviewer=false >/dev/null
fi
ninja -C "$build" record-scenarios --quiet

CPROF_TEST_SCENARIOS=$PWD/$build/tests/record \
  CPROF_TEST_EMULATOR="qemu-aarch64 -L /usr/aarch64-linux-gnu" \
  "$CPROF_CI_BUILD/tests/record/test-record" | grep -v '^# '
