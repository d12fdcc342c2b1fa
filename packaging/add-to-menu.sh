#!/bin/sh
# Put LBP Studio, from the folder where it now is, in this user's application menu and on the PATH.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
data=${XDG_DATA_HOME:-$HOME/.local/share}
mkdir -p "$data/applications" "$data/icons/hicolor/scalable/apps" "$HOME/.local/bin"
ln -sf "$here/lbpstudio" "$HOME/.local/bin/lbpstudio"
cp "$here/lbpstudio.svg" "$data/icons/hicolor/scalable/apps/"
{
    grep -v '^Exec=' "$here/lbpstudio.desktop"
    printf 'Exec="%s" %%F\n' "$HOME/.local/bin/lbpstudio"
} > "$data/applications/lbpstudio.desktop"
echo "LBP Studio is in the menu."
