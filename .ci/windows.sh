#!/usr/bin/env bash
# Run this as root on Debian 12, with micromamba on the PATH. It installs Wine and a Windows Python with the bpy wheel
# in CONDYLE_CI_CACHE, once, for tests/windows/.
set -euo pipefail
checkout=$(dirname "$(dirname "$(realpath "$0")")")
home=${CONDYLE_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/condyle-ci}/windows
wanted=$(sha256sum <"$checkout/pyproject.toml")
[[ -f $home/done && $(<"$home/done") == "$wanted" ]] && exit

command -v micromamba >/dev/null || { echo "$0 needs micromamba, to fetch Python for Windows" >&2 && exit 1; }
if ! command -v wine >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends wine wine64 >/dev/null
fi
rm -rf --one-file-system "$home"
mkdir -p "$home"
# The overrides keep Wine from fetching Mono and Gecko.
printf '#!/bin/sh\nWINEPREFIX=%s WINEDEBUG=-all WINEDLLOVERRIDES="mscoree=;mshtml=" exec wine "$@"\n' \
    "'$home/prefix'" >"$home/wine"
chmod +x "$home/wine"
"$home/wine" winecfg -v win10 >/dev/null 2>&1 &
micromamba create -q -y -p "$home/python" --platform win-64 -c conda-forge python=3.11 >/dev/null
# The wheel's own Python has only bpy, so that what else the extension imports must come from its zip.
fetch=(python3 -m pip install -q --no-compile --platform win_amd64 --python-version 3.11 --only-binary=:all:)
"${fetch[@]}" --target "$home/python/Lib/site-packages" "bpy==4.5.*"
# pip follows this machine's markers, and so leaves out colorama. NumPy 2 needs functions that Wine 8 lacks.
python3 -c 'import sys, tomllib; print(*tomllib.load(sys.stdin.buffer)["project"]["dependencies"], sep="\n")' \
    <"$checkout/pyproject.toml" | "${fetch[@]}" --target "$home/libraries" -r /dev/stdin colorama "numpy<2"
wait
echo "$wanted" >"$home/done"
