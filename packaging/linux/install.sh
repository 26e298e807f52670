#!/bin/sh
# Add this folder's Sightwalk to your menu and to ~/.local/bin. It also runs without this.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}

mkdir -p "$data" "$HOME/.local/bin"
ln -sf "$here/sightwalk" "$HOME/.local/bin/sightwalk"
cp -R "$here/integration/share/." "$data"
# A menu's PATH may lack ~/.local/bin.
entry=$data/applications/sightwalk.desktop
sed -i '/^Exec=/d' "$entry"
printf 'Exec="%s/.local/bin/sightwalk" %%f\n' "$HOME" >>"$entry"
update-mime-database "$data/mime" 2>/dev/null || true
update-desktop-database "$data/applications" 2>/dev/null || true

cat <<TEXT
Sightwalk is in your menu. To use the instruments without root, run this once and plug them in again:
  sudo cp "$here/integration/lib/udev/rules.d/70-sightwalk.rules" /etc/udev/rules.d/
TEXT
