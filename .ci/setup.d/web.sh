#!/usr/bin/env bash
# Installs the npm packages that the browser tests and the JavaScript linter need.
set -euo pipefail

wanted=tests/export/browser/package.json
folder=$CPROF_CI_TOOLS/web

if ! command -v npm >/dev/null; then
  packages/install node
fi
if ! cmp -s "$wanted" "$folder/installed.json"; then
  rm -rf "$folder"
  mkdir -p "$folder"
  cp "$wanted" "$folder"
  npm install --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error
  cp "$wanted" "$folder/installed.json"
fi
