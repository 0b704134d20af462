#!/usr/bin/env bash
# Lints every JavaScript file.
set -euo pipefail

export NODE_PATH=$CPROF_CI_TOOLS/web/node_modules
git ls-files -z '*.js' |
  xargs -0 "$NODE_PATH/.bin/eslint" --max-warnings 0 --config tests/export/browser/eslint.config.js
