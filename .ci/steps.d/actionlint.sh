#!/usr/bin/env bash
# Lints the example workflow for GitHub Actions.
set -euo pipefail

actionlint=$CPROF_CI_TOOLS/actionlint/bin/actionlint
if [ ! -e "$actionlint" ]; then
  echo "Skipped: actionlint is not installed"
  exit 0
fi
"$actionlint" examples/regression-gate/workflow.yml
