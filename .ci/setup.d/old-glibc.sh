#!/usr/bin/env bash
# Installs glibc 2.28 and the headers of Linux 4.18 from conda-forge: the recorder's oldest.
set -euo pipefail

prefix=$CPROF_CI_TOOLS/old-glibc
if [ "$(uname -m)" != x86_64 ] || ! command -v micromamba >/dev/null; then
  echo "Without x86-64 and micromamba, the recorder will not be tested on an old glibc"
elif [ ! -d "$prefix/x86_64-conda-linux-gnu/sysroot" ]; then
  # pthread_cancel() loads libgcc, and the system's needs a newer glibc.
  micromamba create --quiet --yes --no-deps --prefix "$prefix" --channel conda-forge \
    sysroot_linux-64=2.28 kernel-headers_linux-64=4.18 libgcc
fi
