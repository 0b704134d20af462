#!/usr/bin/env bash
# Builds the viewer against the current GTK with warnings as errors, and drives its window there.
set -euo pipefail

prefix=$CPROF_CI_TOOLS/gtk
build="build-current-gtk"
if [ ! -e "$prefix/lib/pkgconfig/libadwaita-1.pc" ]; then
  echo "Skipped: the current GTK is not installed"
  exit 0
fi

if [ ! -e "$build/build.ninja" ]; then
  meson setup "$build" -Dwerror=true -Doptimization=0 -Ddebug=false \
    -Dpkg_config_path="$prefix/lib/pkgconfig,$prefix/share/pkgconfig" \
    -Dc_link_args="-Wl,-rpath,$prefix/lib" >/dev/null
fi
echo "GTK $(sed -n 's/^Version: //p' "$prefix/lib/pkgconfig/gtk4.pc")"
XDG_DATA_DIRS=$prefix/share:/usr/share meson test -C "$build" --setup keep_going \
  --print-errorlogs --quiet viewer-window
