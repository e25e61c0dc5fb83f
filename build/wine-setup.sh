#!/usr/bin/env bash
# Build a Windows Python under Wine 8 that runs PySide6, numpy, watchfiles and PyInstaller.
#
#   wine-setup.sh DIR     then:  . DIR/env.sh; wine "$WINPYTHON" -m pytest | cat
#
# It imports Brimful from this checkout, and is made again only when its inputs change.
# Needs micromamba, and the packages that dev.py lists as WINE.
# The stand-in DLLs fill gaps in Wine 8. They live in the prefix's system32, which PyInstaller
# never collects from; Windows 10 (1703) and later has the real ones.
# Send Wine's output through a pipe (| cat): Python cannot start when it goes to a plain file.
set -euo pipefail

repo=$(realpath "$(dirname "$0")/..")
dir=$(realpath -m "$1")
packages=$repo/build/shipped-python.txt
inputs=$(cat "$0" "$packages" "$repo"/{pyproject.toml,constraints.txt} - <<<"$repo $dir" | sha256sum)
[[ -f $dir/inputs && $(<"$dir/inputs") == "$inputs" ]] && exit
if ! command -v micromamba >/dev/null; then
  echo "micromamba is not on PATH: it fetches the Windows Python from conda-forge." >&2
  exit 1
fi
rm -rf "${dir:?}"/{python,host,icu,prefix,inputs}
mkdir -p "$dir"
site=$dir/python/Lib/site-packages
system32=$dir/prefix/drive_c/windows/system32

fetch() { micromamba create -qy --override-channels -c conda-forge -p "$@"; }
fetch "$dir/python" --platform win-64 --file "$packages"
fetch "$dir/icu" --platform win-64 icu=78
rm -rf "${dir:?}/python/lib" # differs from Lib only by case, which confuses Wine
rm "$dir/python/DLLs/_wmi.pyd" # it aborts under Wine, and `platform` does without it

# pip evaluates markers for the Python that runs it. So that one has the same version, and the
# Windows-only dependencies are named here.
fetch "$dir/host" --file "$packages"
"$dir/host/bin/python" -m pip install -q --no-compile --upgrade --target "$site" \
  --platform win_amd64 --only-binary=:all: --constraint "$repo/constraints.txt" \
  "${repo}[dev]" colorama pefile pywin32 pywin32-ctypes
rm -r "$site/brimful"
echo "Z:$repo/app" >"$site/brimful.pth"

cat >"$dir/env.sh" <<END
export WINEPREFIX='$dir/prefix' WINEDEBUG=-all WINPYTHON='$dir/python/python.exe'
export WINEPATH='Z:$dir/python;Z:$dir/python/Library/bin'
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase,mscms=n,b'
END
# shellcheck source=/dev/null
. "$dir/env.sh"
wine winecfg -v win10
wineserver -w

cd "$dir"
dll() { x86_64-w64-mingw32-gcc -shared -o "$system32/$1" "${@:2}"; }

# numpy calls crealf, which Wine's C runtime lacks.
cp --remove-destination python/ucrtbase.dll "$system32"

# Rust extensions (watchfiles) import ProcessPrng.
cat >prng.c <<'END'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE p, SIZE_T n) { return RtlGenRandom(p, n); }
END
dll bcryptprimitives.dll prng.c -ladvapi32

# Qt6Core imports Windows' own ICU, whose function names carry no version suffix.
cp icu/Library/bin/icu{uc,dt}78.dll "$system32"
x86_64-w64-mingw32-objdump -p "$site/PySide6/Qt6Core.dll" |
  awk 'BEGIN { print "EXPORTS" } tolower($3) ~ /^ucnv_/ { print $3 "=icuuc78." $3 "_78" }' >icuuc.def
dll icuuc.dll -nostdlib -Wl,-e,0 icuuc.def

# Qt's windows plugin asks for a colour profile; Wine aborts in WcsCreateIccProfile.
for name in OpenColorProfileW CloseColorProfile WcsCreateIccProfile GetColorProfileFromHandle; do
  echo "__declspec(dllexport) void *$name(void) { return 0; }"
done >mscms.c
dll mscms.dll mscms.c

echo "$inputs" >"$dir/inputs"
