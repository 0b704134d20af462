#!/usr/bin/env bash
# Fuzzes the four readers under ASan and UBSan, from fixed seeds. CPROF_FUZZ_SECONDS makes it longer.
# Leaks are looked for once, at the end of each run.
# Add whatever it finds to tests/import/corpus, which the tests replay.
set -euo pipefail

build='build-fuzz'
if [ ! -e "$build/build.ninja" ]; then
  CC=clang CXX=clang++ meson setup "$build" -Dviewer=false -Doptimization=1 -Db_lundef=false \
    -Db_sanitize=address,undefined \
    -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=undefined' >/dev/null
fi
ninja -C "$build" --quiet tests/import/fuzz-readers

for corpus in tests/import/corpus/*; do
  grown=$build/corpus/$(basename "$corpus")
  mkdir -p "$grown"
  if ! G_SLICE=always-malloc "$build/tests/import/fuzz-readers" -seed=1 -entropic=0 -detect_leaks=0 -timeout=20 \
    -max_total_time="${CPROF_FUZZ_SECONDS:-6}" -artifact_prefix="$grown-" "$grown" "$corpus" \
    >"$grown.log" 2>&1; then
    grep -v '^#[0-9]' "$grown.log" | tail -n 60
    exit 1
  fi
  echo "$(basename "$corpus"): $(tail -n 1 "$grown.log")"
done
