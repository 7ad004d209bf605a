"""A release folder, as a repository for a clean Blender and as a wheel for pip."""

import hashlib
import os
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import condyle
from window.profiles import ROOT, Profile, builder, python_of

SWEEP = """
import bpy
from bl_ext.mine import condyle
bpy.ops.condyle.load_sample()
condyle.sweep(condyle.scene_joint(), {path!r}, fe=(0, 10), abad=(0, 0), lar=(0, 0), engine="bvhtree", workers=2)
"""


def test_a_clean_blender_installs_from_a_static_repository(blender, tmp_path):
    folder, target = (
        tmp_path / "release",
        ("--platform", builder.this_platform(), "--python", python_of(blender.executable)),
    )
    subprocess.run([sys.executable, ROOT / "tools" / "run.py", "release", "--output", folder, *target], check=True)
    sums = dict(line.split()[::-1] for line in (folder / "SHA256SUMS").read_text().splitlines())
    assert sums == {p.name: hashlib.sha256(p.read_bytes()).hexdigest() for p in folder.iterdir() if p.suffix}
    [link] = re.findall(r'href="./(.*\.zip)\?repository=.%2Findex.json', (folder / "index.html").read_text())
    assert link in sums

    (tmp_path / "profile").mkdir()
    clean = Profile(blender.executable, tmp_path / "profile")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/index.json"
        try:
            # Without Blender's own repository, nothing else is contacted.
            clean.run("-c", "extension", "repo-add", "mine", "--url", address, "--clear-all")
            done = clean.run("--online-mode", "-c", "extension", "install", "--sync", "--enable", "condyle")
        finally:
            server.shutdown()
    assert "Installed" in done.stdout, done.stdout + done.stderr
    clean.python(SWEEP.format(path=str(tmp_path / "toe.condyle")))
    assert condyle.load_result(tmp_path / "toe.condyle").score.min() > 90

    # A wheel is a zip, which Python imports from as it is.
    environment = os.environ | {"PYTHONPATH": str(next(folder.glob("*.whl")))}
    code = "import condyle; print(condyle.__file__, condyle.__version__)"
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True).stdout
    assert ".whl" in printed and printed.split()[-1] == condyle.__version__


@pytest.mark.parametrize(("said", "cause"), [("", "did not start as Blender"), ("[[4, 2, 1], 0, 0, 0]", "needs 4.3.0")])
@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a shell script")
def test_installing_names_what_is_wrong_with_a_blender(tmp_path, said, cause):
    (tmp_path / "blender").write_text(f"#!/bin/sh\necho '{said and 'condyle='}{said}'\n")
    (tmp_path / "blender").chmod(0o755)
    done = subprocess.run(
        [sys.executable, ROOT / "tools" / "run.py", "install", tmp_path], capture_output=True, text=True
    )
    assert done.returncode == 1 and cause in done.stderr
