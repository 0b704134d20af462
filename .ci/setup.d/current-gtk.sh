#!/usr/bin/env bash
# Installs the current GTK from conda-forge, to check the viewer against more than Debian's.
set -euo pipefail

prefix=$CPROF_CI_TOOLS/gtk
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not installed, so the viewer will not be tested on the current GTK"
elif [ ! -e "$prefix/lib/pkgconfig/libadwaita-1.pc" ]; then
  micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
    gtk4 libadwaita gtksourceview glib json-glib elfutils zlib expat
  glib-compile-schemas "$prefix/share/glib-2.0/schemas"
fi
