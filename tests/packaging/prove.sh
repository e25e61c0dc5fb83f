#!/usr/bin/env bash
# Install Brimful where nothing can hide a missing step, and test it there.
#
#   prove.sh PROOF     `dev.py prove PROOF` sets up for it; docs/building.md lists the proofs.
#
# A clean system is a minimal Debian or Ubuntu of the host's release, from the host's mirror. It
# needs root, and lives in mount and process namespaces that end with the proof.
set -euo pipefail

cd "$(dirname "$0")/../.."
repo=$PWD
python=$repo/.venv/bin/python
version=$("$python" -c 'import brimful; print(brimful.__version__)')
release_commit=6d75453 # version 0.1.0, which users upgrade from
export BRIMFUL_PROOF=$1

if [[ $1 == @(readme|desktops|deb) && $$ != 1 ]]; then
  ((EUID == 0)) || { echo "This proof needs root." >&2; exit 1; }
  exec unshare --mount --pid --fork --kill-child --mount-proc bash "$repo/tests/packaging/prove.sh" "$1"
fi

scratch=$(mktemp -d)
system=$scratch/system
mounts=()
cleanup() {
  ((${#mounts[@]} == 0)) || umount --recursive --lazy "${mounts[@]}"
  rm -rf --one-file-system "$scratch"
}
trap cleanup EXIT
mkdir "$scratch/tmp"
export TMPDIR=$scratch/tmp

desktop() { bash tests/tools/desktop.sh "$@"; }
build() { [[ -n ${PROVE_BUILT:-} ]] || "$python" build/dev.py build "$1"; }
share() { mkdir -p "$system$1" && mount --rbind "$1" "$system$1" && mounts+=("$system$1"); }

# Names the last release's installer for TARGET, whose name ends in SUFFIX. It is built once.
released() {
  local target=$1 suffix=$2 folder=$repo/dist/work/$release_commit
  if ! compgen -G "$folder/dist/*$suffix.sha256" >/dev/null; then
    mkdir -p "$folder"
    git archive "$release_commit" | tar -x -C "$folder"
    "$python" "$folder/build/dev.py" build "$target" >&2 || return
  fi
  echo "$folder"/dist/*"$suffix"
}

# Runs a shell script there as USER, with nothing of our environment but where packages come from.
inside() {
  local passed
  mapfile -t passed < <(env | grep -iE '^(https?|no)_proxy=')
  chroot --userspec="$1" "$system" env -i "${passed[@]}" HOME="/home/$1" LANG=C.UTF-8 \
    PATH=/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive bash -ec "$2"
}

# Of RELEASE, or else of the host's release.
clean_system() {
  local host release mirror base
  # shellcheck source=/dev/null
  host=$(. /etc/os-release && echo "$VERSION_CODENAME")
  release=${1:-$host}
  base=$repo/dist/work/$release.tar
  mkdir -p "$system" "${base%/*}"
  if [[ -f $base ]]; then
    tar -xf "$base" -C "$system"
  else
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $host" | sed -n 1p)
    debootstrap --variant=minbase "$release" "$system" "$mirror" >/dev/null
    tar -cf "$base.partial" -C "$system" . && mv "$base.partial" "$base"
  fi
  chmod 755 "$scratch"
  cp -L /etc/resolv.conf /etc/hosts "$system/etc"
  apt-config dump | grep -i '^Acquire::https\?::Proxy' >"$system/etc/apt/apt.conf.d/proxy" || true
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$system/usr/sbin/policy-rc.d" # no services
  echo force-unsafe-io >"$system/etc/dpkg/dpkg.cfg.d/quick"
  share /proc
  share /dev
  inside root 'apt-get -qq update'
}

# The index and certificates that pip uses here.
copy_pip_settings() {
  "$python" - "$system" <<'END'
import shutil, subprocess, sys
from pathlib import Path

system, settings = Path(sys.argv[1]), {}
for line in subprocess.check_output([sys.executable, "-m", "pip", "config", "list"], text=True).splitlines():
    name, value = line.split("=", 1)
    settings[name.split(".")[-1]] = value.strip("'")
if "cert" in settings:
    shutil.copy(settings["cert"], system / "etc/pip.crt")
    settings["cert"] = "/etc/pip.crt"
wanted = settings.keys() & {"cert", "extra-index-url", "index-url", "proxy", "trusted-host"}
(system / "etc/pip.conf").write_text("\n".join(["[global]", *(f"{n} = {settings[n]}" for n in wanted)]))
END
}

# Both README commands, on the last commit, as a user with sudo on a system with only Python.
prove_readme() {
  clean_system
  inside root 'apt-get -qq install --no-install-recommends python3 sudo >/dev/null
    useradd --create-home user; echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user'
  copy_pip_settings
  git clone --quiet . "$system/home/user/brimful"
  inside root 'chown -R user: /home/user'
  inside user 'cd ~/brimful; python3 build/dev.py run'
  # The desktop is the host's, so the system has only what the command installed.
  printf '#!/bin/sh\nexec python3 /home/user/brimful/build/dev.py run "$@"\n' |
    install /dev/stdin "$system/usr/local/bin/brimful"
  share "$TMPDIR"
  BRIMFUL_INSTALLED=/usr/local/bin BRIMFUL_THROUGH="chroot $system" \
    desktop "$python" -m pytest "tests/packaging/smoke.py::test_pie_warning_and_window[brimful]"
  inside user 'cd ~/brimful; python3 build/dev.py test'
}

# The wheel, by way of the source archive, and the last commit as a git URL.
prove_pip() {
  local source
  "$python" -m build --outdir "$scratch" . >/dev/null
  for source in "$scratch"/*.whl "git+file://$repo"; do
    "$python" -m venv --clear "$scratch/venv"
    (cd "$scratch" && venv/bin/pip install --quiet "$source")
    BRIMFUL_INSTALLED=$scratch/venv/bin desktop "$python" -m pytest tests/packaging/smoke.py
  done
}

# The desktop is the host's, so the system has only what the package depends on.
prove_deb() {
  BRIMFUL_INSTALLER=$TMPDIR/brimful.deb
  build deb
  cp "dist/brimful_${version}_$(dpkg --print-architecture).deb" "$BRIMFUL_INSTALLER"
  clean_system
  share "$TMPDIR"
  inside root "apt-get -qq install --no-install-recommends '$BRIMFUL_INSTALLER' >/dev/null"
  export BRIMFUL_INSTALLER BRIMFUL_INSTALLED=/opt/brimful BRIMFUL_THROUGH="chroot $system"
  desktop "$python" -m pytest tests/packaging/{smoke,lifecycle_deb}.py

  local old
  old=$(released deb .deb)
  cp "$old" "$TMPDIR/released.deb"
  inside root "apt-get -qq install --no-install-recommends '$TMPDIR/released.deb' >/dev/null"
  desktop "$python" -m pytest tests/packaging/upgrade.py
}

# The desktops are the clean system's, so the host gains none of their services.
prove_desktops() {
  build deb
  clean_system trixie
  cp "dist/brimful_${version}_$(dpkg --print-architecture).deb" "$system/brimful.deb"
  inside root 'useradd --uid 1000 --create-home user
    apt-get -qq install --no-install-recommends /brimful.deb >/dev/null \
      gnome-session gnome-shell gnome-shell-extension-appindicator xdg-desktop-portal-gnome \
      plasma-desktop plasma-workspace kwin-wayland kwin-x11 qt6-wayland xdg-desktop-portal-kde \
      sway waybar mako-notifier dex fcitx5 fcitx5-chinese-addons foot xterm \
      dbus dbus-x11 fonts-dejavu-core libgl1-mesa-dri libglib2.0-bin xwayland \
      tesseract-ocr wl-clipboard xclip xdotool xvfb'
  BRIMFUL_SYSTEM=$system "$python" -m pytest tests/packaging/desktops.py
}

prove_tar() {
  mkdir "$scratch/any folder"
  build tar
  tar -xf "dist/brimful-$version-linux-$(uname -m).tar.xz" -C "$scratch/any folder"
  export BRIMFUL_INSTALLED="$scratch/any folder/brimful"
  desktop "$python" -m pytest tests/packaging/smoke.py
  desktop "$python" -m tests.packaging.startup
}

# Runs INSTALLER, then pytest with the other arguments.
installed_under_wine() {
  # shellcheck disable=SC2016
  desktop --xembed bash -ec '
    trap "wineserver -k; wineserver -w" EXIT
    wineserver --persistent 2>/dev/null
    timeout 300 wine "$1" /S
    BRIMFUL_INSTALLED=$(echo "$WINEPREFIX"/drive_c/users/*/AppData/Local/Programs/Brimful) \
      "$0" -m pytest "${@:2}"' "$python" "$@"
}

# In a copy of the Wine prefix, with no Python on its PATH.
prove_windows() {
  local old
  build windows
  old=$(released windows -setup.exe)
  BRIMFUL_INSTALLER=$repo/dist/Brimful-$version-windows-x64-setup.exe
  # shellcheck source=/dev/null
  . dist/work/wine/env.sh
  cp -a "$WINEPREFIX" "$scratch/prefix"
  unset WINEPATH
  export WINEPREFIX=$scratch/prefix BRIMFUL_INSTALLER BRIMFUL_THROUGH=wine
  installed_under_wine "$BRIMFUL_INSTALLER" tests/packaging/{smoke,lifecycle_windows}.py
  installed_under_wine "$old" tests/packaging/upgrade.py
}

prove_wine-tests() { desktop --xembed bash build/wine-python.sh -m pytest; }

"prove_$1"
echo "Proved: $1, in $SECONDS s."
