#!/usr/bin/env bash
# Log the user in to one desktop, on a virtual screen. login.py runs this inside the clean system,
# as the first process of namespaces of its own, so everything ends with it.
#
#   login.sh gnome | gnome-no-tray | gnome-x11 | plasma | plasma-x11 | sway
#
# A Wayland desktop runs as a window that fills the screen, so all are seen and driven in one way.
# Once the desktop has started its autostart entries, ~/session.env holds their environment.
set -euo pipefail

if ((EUID == 0)); then
  mount -t tmpfs tmpfs /run
  mount -t tmpfs tmpfs /tmp
  mount -t tmpfs tmpfs /dev/shm
  mount -t devpts -o newinstance,ptmxmode=666 devpts /dev/pts
  install -d -m 1777 /tmp/.X11-unix /tmp/.ICE-unix
  install -d -m 700 -o user /run/user/1000
  mkdir /run/dbus
  dbus-daemon --system --nopidfile
  Xvfb :9 -screen 0 1280x800x24 -fbdir /run -nolisten tcp -noreset -ac &
  until DISPLAY=:9 xdotool mousemove 640 400 2>/dev/null; do sleep 0.1; done
  runuser -u user -- env -i HOME=/home/user USER=user SHELL=/bin/sh LANG=C.UTF-8 PATH="$PATH" \
    DISPLAY=:9 XDG_RUNTIME_DIR=/run/user/1000 dbus-run-session bash "$0" "$1"
  exit
fi

cd
mkdir -p .config/autostart .local/share/applications
entry() { printf '[Desktop Entry]\nType=Application\nName=Test\nExec=%s\n' "$1"; }
report="sh -c 'env -0 >session.partial && mv session.partial session.env'"
entry "${report//\'/\"}" >.config/autostart/report.desktop
export XDG_SESSION_TYPE=wayland
[[ $1 != *-x11 ]] || XDG_SESSION_TYPE=x11

case $1 in
  gnome*)
    export XDG_CURRENT_DESKTOP=GNOME MUTTER_DEBUG_DUMMY_MODE_SPECS=1280x800
    dbus-update-activation-environment --all
    gsettings set org.gnome.shell welcome-dialog-last-shown-version 999
    install -D /dev/null .local/share/gnome-shell/lock-warning-shown
    gsettings set org.gnome.desktop.interface enable-animations false
    gsettings set org.gnome.desktop.session idle-delay 0
    [[ $1 == gnome-no-tray ]] ||
      gsettings set org.gnome.shell enabled-extensions "['ubuntu-appindicators@ubuntu.com']"
    sed 's|^Exec=.*|Exec=gnome-shell --nested --wayland|' \
      /usr/share/applications/org.gnome.Shell.desktop >.local/share/applications/org.gnome.Shell.desktop
    [[ $1 != *-x11 ]] || rm .local/share/applications/org.gnome.Shell.desktop
    mkdir -p .config/gnome-session/sessions # GNOME's own also wants daemons for hardware
    printf '[GNOME Session]\nName=Test\nRequiredComponents=org.gnome.Shell;\n' \
      >.config/gnome-session/sessions/test.session
    exec /usr/libexec/gnome-session-binary --session=test --disable-acceleration-check
    ;;
  plasma*)
    kwriteconfig6 --file startkderc --group General --key systemdBoot false
    kwriteconfig6 --file ksplashrc --group KSplash --key Engine none
    kwriteconfig6 --file kdeglobals --group KDE --key AnimationDurationFactor 0
    export QT_QUICK_BACKEND=software
    [[ $1 != *-x11 ]] || exec startplasma-x11
    mkdir -p bin
    printf '#!/bin/sh\nexec /usr/bin/kwin_wayland --x11-display :9 --width 1280 --height 800 "$@"\n' |
      install /dev/stdin bin/kwin_wayland
    PATH=~/bin:$PATH KWIN_COMPOSE=Q exec startplasma-wayland
    ;;
  sway)
    echo '{"layer": "top", "height": 32, "modules-right": ["tray"], "tray": {"icon-size": 24}}' >waybar.json
    echo 'window#waybar { background: #333; }' >waybar.css
    cat >sway.conf <<END
output X11-1 resolution 1280x800
workspace_layout tabbed
exec waybar --config waybar.json --style waybar.css
exec mako
exec dex --autostart --environment sway
END
    XDG_CURRENT_DESKTOP=sway WLR_BACKENDS=x11 WLR_RENDERER=pixman exec sway --config sway.conf
    ;;
esac
