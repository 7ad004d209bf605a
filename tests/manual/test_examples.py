"""Each page's commands and Python run in their order, on generated files. Only the size of the work is cut down."""

import importlib.util
import re
import socket
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import pytest

import condyle
from manual import inputs
from manual.pages import BLOCK, PAGES, ROOT, blocks, commands

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
SHORTER = {
    "sweep": ["--step", "10", "--fe", "-10", "10", "--abad", "0", "0", "--lar", "0", "20", "--workers", "1"],
    "batch": ["--step", "45", "--fe", "0", "45", "--abad", "0", "0", "--lar", "0", "0"],
    "uncertainty": ["--rigs", "2", "--workers", "1"],
    "search": ["--budget", "2000", "--workers", "1"],
}
WRITERS = {"body.md": inputs.write_bodies, "phylogeny.md": inputs.write_taxa}
WRITERS |= dict.fromkeys(("scripting.md", "bones.md"), inputs.write_bones)
# .ci/run runs these, and tests/window/ the last two and all that start with `blender`.
RUN_ELSEWHERE = ["bash .ci/run", *(f"python3 tools/run.py {task}" for task in ("test", "lint", "install", "release"))]


def own_commands(page):
    return [words[1:] for words in commands(page) if words[0] == "condyle" and "--scheduler" not in words]


def scripts(page):
    return [code for code in blocks(page, "python") if "bpy" not in code]


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    WRITERS.get(page, inputs.write_joints)(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if own_commands(p)])
def test_a_pages_commands_run(page, folder, cli):
    for words in own_commands(page):
        done = cli(*words, *SHORTER.get(words[0], ()))
        assert done.returncode == 0, (words, done.stderr)
        assert "-o" not in words or (folder / words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", ["sweeps.md"])
def test_the_commands_for_a_cluster_run(page, folder, cli, require):
    require(importlib.util.find_spec("distributed"), "Dask")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    *servers, batch = ([word.replace("8786", port) for word in words] for words in commands(page)[-3:])
    with ExitStack() as stack:
        for words in servers:
            stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-m", *words])).terminate)
        done = cli(*batch[1:], *SHORTER["batch"])
    assert done.returncode == 0, done.stderr
    assert len(list(folder.glob("results/*.condyle"))) == 2


@pytest.mark.parametrize("page", [page for page in PAGES if scripts(page)])
def test_a_pages_python_runs(page, folder, monkeypatch, capsys):
    monkeypatch.setattr(condyle, "sweep", partial(condyle.sweep, step=45, workers=1), raising=False)
    if page == "body.md":
        inputs.write_taxa(folder)
    for code in scripts(page):
        exec(code, {"condyle": condyle})
        assert bool(capsys.readouterr().out) == ("print(" in code)


def test_the_example_of_a_joint_file_has_only_keys_that_are_known(tmp_path):
    (tmp_path / "joint.toml").write_text(blocks("formats.md", "toml")[0])
    with pytest.raises(condyle.CondyleError, match=r"tarsometatarsus\.ply is missing"):
        condyle.load_joint(tmp_path / "joint.toml")


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_passed_over(page):
    assert not blocks(page, ""), "name the block's language"
    text = BLOCK.sub("", PAGES[page].read_text("utf-8"))
    assert not re.search(r"^    +(condyle|blender|python)", text, re.MULTILINE), "put commands in a block"
    others = [" ".join(words[:3]) for words in commands(page) if words[0] not in ("condyle", "dask", "blender")]
    assert set(others) <= {*RUN_ELSEWHERE, "python3 tools/run.py demo"}
    examples = "".join(blocks(page, "sh") + blocks(page, "python"))
    assert page in ("scripting.md", "stride.md") or not re.search(r"^(blender|import bpy)", examples, re.MULTILINE)


@pytest.mark.parametrize("page", PAGES)
def test_commands_suit_every_shell(page):
    """Windows' shells expand no pattern and continue no line, and PowerShell splits words at commas."""
    for block in blocks(page, "sh"):
        assert not re.search(r"[*?\\$'~&|,]", re.sub(r'"[^"]*"|#.*', "", block))


def test_the_readmes_demo_runs(tmp_path, require):
    require((ROOT / ".venv").exists(), "the .venv of tools/run.py")
    [words] = [words for words in commands("README.md") if "demo" in words]
    subprocess.run([sys.executable, ROOT / words[1], *words[2:]], cwd=tmp_path, check=True)
    assert len(list((tmp_path / "condyle-demo").glob("*.png"))) == 1
