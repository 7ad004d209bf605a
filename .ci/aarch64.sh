#!/usr/bin/env bash
# Runs the compiled engine's known-score tests on aarch64 under qemu, as root on Debian 12. Compiling the kernels there
# takes too long for .ci/run.
set -euo pipefail
cd "$(dirname "$0")/.."
tree=${CONDYLE_CI_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/condyle-ci}/aarch64
if [[ ! -f $tree/done ]]; then
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends debootstrap qemu-user
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    debootstrap --arch arm64 --download-only --variant=minbase --include=python3 bookworm "$tree" "$mirror" >/dev/null
    for package in "$tree"/var/cache/apt/archives/*.deb; do dpkg -x "$package" "$tree/root"; done
    python3 -m pip install -q --no-compile --target "$tree/libraries" --python-version 3.11 --only-binary=:all: \
        --platform manylinux_2_28_aarch64 --platform manylinux_2_27_aarch64 --platform manylinux2014_aarch64 ".[test]"
    touch "$tree/done"
fi
PYTHONPATH=$tree/libraries qemu-aarch64 -cpu neoverse-n1 -L "$tree/root" "$tree/root/usr/bin/python3.11" \
    -m pytest -q tests/engines/test_known_scores.py -k "not bvhtree"
