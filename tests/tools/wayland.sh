#!/usr/bin/env bash
# Run a command inside a private, throw-away Wayland desktop and exit with its status.
#
#   wayland.sh COMMAND...             with waybar's tray and mako
#   wayland.sh --no-tray COMMAND...   with neither, which starts sooner
#
# It has headless sway (1280x800), a session bus and XDG folders of its own. Like desktop.sh, it
# leaves HOME and the variables of Brimful and its clients as the caller set them.
#
# It needs the packages that build/dev.py lists as DESKTOP, and grim for screenshots.
#
# Inside COMMAND:
#   screenshot            grim shot.png
#   click the tray icon   swaymsg "seat - cursor set $TRAY_X $TRAY_Y, seat - cursor press button1,
#                                  seat - cursor release button1"
#   click a notification  the same at $NOTIFICATION_X $NOTIFICATION_Y
#   read notifications    makoctl list
#   windows and focus     swaymsg -t get_tree
set -euo pipefail

tray=true
if [[ ${1:-} == --no-tray ]]; then tray=false; shift; fi
if (($# == 0)); then
  echo "usage: ${0##*/} [--no-tray] COMMAND..." >&2
  exit 2
fi

dir=$(mktemp -d)
sway_dir=$(mktemp -d -p /tmp) # another user may have to reach it, whatever TMPDIR is
groups=()
cleanup() {
  local i
  for ((i = ${#groups[@]} - 1; i >= 0; i--)); do kill -- "-${groups[i]}" 2>/dev/null || true; done
  for _ in {1..100}; do [[ -n $(jobs -pr) ]] || break; sleep 0.02; done
  for i in $(jobs -pr); do kill -KILL -- "-$i" 2>/dev/null || true; done
  rm -rf "$dir" "$sway_dir"
}
trap cleanup EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

start() {
  setsid "$@" </dev/null >>"$dir/log" 2>&1 &
  groups+=($!)
}
await() {
  local deadline=$((SECONDS + 30))
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > deadline)); then
      echo "${0##*/}: timed out waiting for: $*" >&2
      cat "$dir/log" >&2
      exit 1
    fi
    sleep 0.05
  done
}
on_bus() {
  dbus-send --session --print-reply --dest=org.freedesktop.DBus / \
    org.freedesktop.DBus.GetNameOwner "string:$1"
}

unset DISPLAY QT_QPA_PLATFORM
export XDG_CONFIG_HOME=$dir/config XDG_DATA_HOME=$dir/data XDG_STATE_HOME=$dir/state \
  XDG_CACHE_HOME=$dir/cache GIO_USE_VFS=local \
  XDG_RUNTIME_DIR=$dir/run XDG_SESSION_TYPE=wayland XDG_CURRENT_DESKTOP=sway NO_AT_BRIDGE=1 \
  WAYLAND_DISPLAY=wayland-1 SWAYSOCK=$sway_dir/ipc DBUS_SESSION_BUS_ADDRESS=unix:path=$dir/run/bus \
  TRAY_X=14 TRAY_Y=16 NOTIFICATION_X=1100 NOTIFICATION_Y=70
mkdir -m 700 "$XDG_RUNTIME_DIR"

start dbus-daemon --session --nofork --address="$DBUS_SESSION_BUS_ADDRESS"
await on_bus org.freedesktop.DBus

cat >"$sway_dir/config" <<'END'
output HEADLESS-1 resolution 1280x800
xwayland disable
focus_on_window_activation focus
focus_follows_mouse no
END
# sway does not run as root. It alone then runs as nobody, and root's programs connect to it.
as_user=()
if ((EUID == 0)); then
  chown -R nobody "$sway_dir"
  as_user=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi
start "${as_user[@]}" env -i PATH="$PATH" HOME="$sway_dir" XDG_RUNTIME_DIR="$sway_dir" \
  SWAYSOCK="$SWAYSOCK" WLR_BACKENDS=headless WLR_RENDERER=pixman WLR_LIBINPUT_NO_DEVICES=1 \
  sway --config "$sway_dir/config"
ln -s "$sway_dir/$WAYLAND_DISPLAY" "$XDG_RUNTIME_DIR"
await swaymsg -t get_outputs

# A headless seat has no devices. Clients get focus and clicks only while it has both.
start wtype -s 100000000
start python3 -c '
import os, socket, struct, time
s = socket.socket(socket.AF_UNIX)
s.connect(os.path.join(os.environ["XDG_RUNTIME_DIR"], os.environ["WAYLAND_DISPLAY"]))
def send(to, code, body): s.sendall(struct.pack("=IHH", to, code, 8 + len(body)) + body)
send(1, 1, struct.pack("=I", 2))  # wl_display.get_registry
name, data = b"zwlr_virtual_pointer_manager_v1\0", b""
while name not in data: data += s.recv(65536)
at = data.index(name)
send(2, 0, data[at - 8 : at] + name + struct.pack("=II", 1, 3))  # wl_registry.bind
send(3, 0, struct.pack("=II", 0, 4))  # create_virtual_pointer
while s.recv(65536): pass'

if $tray; then
  start mako
  await on_bus org.freedesktop.Notifications
  echo '{"layer": "top", "height": 32, "modules-left": ["tray"], "tray": {"icon-size": 24}}' >"$dir/waybar"
  echo 'window#waybar { background: #333; }' >"$dir/waybar.css"
  start waybar --config "$dir/waybar" --style "$dir/waybar.css"
  await on_bus org.kde.StatusNotifierWatcher
fi

setsid "$@" <&0 &
groups+=($!)
wait $!
