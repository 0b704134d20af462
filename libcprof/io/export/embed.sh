#!/bin/sh
# Prints C source that holds each file as a string: web/flame.js becomes cprof_asset_flame_js.
set -eu

echo '#include "io/export/assets.h"'
for file in "$@"; do
  echo "const char cprof_asset_$(basename "$file" | tr '.-' '__')[] = \"\""
  od -An -v -tx1 "$file" | sed 's/ /\\x/g; s/.*/  "&"/'
  echo ';'
done
