#!/usr/bin/env bash
# Run the Windows Python under Wine, setting it up first if need be. It needs a display:
#
#   tests/tools/desktop.sh --xembed build/wine-python.sh -m pytest
set -euo pipefail

here=$(dirname "$0")
bash "$here/wine-setup.sh" "$here/../dist/work/wine"
# shellcheck source=/dev/null
. "$here/../dist/work/wine/env.sh"
# Fonts for off-screen Qt. Wine passes a QT_ variable on only under this prefix.
export WINEQT_QPA_FONTDIR=Z:/usr/share/fonts/truetype/dejavu
trap 'wineserver -k || true; wineserver -w' EXIT # Wine's services would hold on to the display
# A pipe, since Python cannot start when Wine's output is a file. A time limit, since a windowed
# program that fails waits on its error dialog for ever.
# Through a second Python, since Wine's first process has no parent, which no real one lacks.
parent='import subprocess, sys; sys.exit(subprocess.call([sys.executable, *sys.argv[1:]]))'
timeout 3600 wine "$WINPYTHON" -c "$parent" "$@" 2>&1 | cat
