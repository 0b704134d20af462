#!/usr/bin/env bash
# Installs actionlint, which Debian does not have, from conda-forge.
set -euo pipefail

prefix=$CPROF_CI_TOOLS/actionlint
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, so the example workflow will not be linted"
elif [ ! -e "$prefix/bin/actionlint" ]; then
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge actionlint
fi
