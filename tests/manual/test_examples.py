"""Each page's commands and Python run in their order, on generated files. Only the size of the work is cut down."""

import importlib.util
from functools import partial

import pytest

import condyle
from manual import inputs
from manual.pages import IN_BLENDER, PAGES, blocks, commands

pytestmark = pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
SHORTER = {
    "sweep": ["--step", "10", "--fe", "-10", "10", "--abad", "0", "0", "--lar", "0", "20", "--workers", "1"],
    "batch": ["--step", "45", "--fe", "0", "45", "--abad", "0", "0", "--lar", "0", "0"],
    "uncertainty": ["--rigs", "2", "--workers", "1"],
    "search": ["--budget", "2000", "--workers", "1"],
}
WRITERS = {"body.md": inputs.write_bodies, "phylogeny.md": inputs.write_taxa}
# Starting these is the work of .ci/run, and of the fixtures of tests/window/ and tests/jobs/.
OTHER_PROGRAMS = ("python3", "bash", "dask", "blender")


def own_commands(page):
    return [words[1:] for words in commands(page) if words[0] == "condyle"]


def scripts(page):
    return [code for code in blocks(page, "python") if "SLURMCluster" not in code]


@pytest.fixture
def folder(page, tmp_path, monkeypatch):
    WRITERS.get(page, inputs.write_joints)(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", [p for p in PAGES if p not in (*IN_BLENDER, "clusters.md") and own_commands(p)])
def test_a_pages_commands_run(page, folder, cli):
    for words in own_commands(page):
        done = cli(*words, *SHORTER.get(words[0], ()))
        assert done.returncode == 0, (words, done.stderr)
        assert "-o" not in words or (folder / words[words.index("-o") + 1]).exists()


@pytest.mark.parametrize("page", ["clusters.md"])
def test_the_commands_for_a_cluster_run(page, folder, cli, require):
    require(importlib.util.find_spec("distributed"), "Dask")
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        for words in own_commands(page):
            words[words.index("--scheduler") + 1] = cluster.scheduler_address
            spelt = [each for word in words for each in (sorted(folder.glob(word)) if "*" in word else [word])]
            done = cli(*spelt, *SHORTER["batch"])
            assert done.returncode == 0, (words, done.stderr)
    assert len(list(folder.glob("results/*.condyle"))) == 2


@pytest.mark.parametrize("page", [page for page in PAGES if page not in IN_BLENDER and scripts(page)])
def test_a_pages_python_runs(page, folder, monkeypatch, capsys):
    monkeypatch.setattr(condyle, "sweep", partial(condyle.sweep, step=45, workers=1), raising=False)
    if page == "body.md":
        inputs.write_taxa(folder)
    elif page == "result-file.md":
        (folder / "sweep.condyle").rename(folder / "toe.condyle")
    for code in scripts(page):
        exec(code, {"condyle": condyle})
        assert bool(capsys.readouterr().out) == ("print(" in code)


def test_the_example_of_a_joint_file_has_only_keys_that_are_known(tmp_path):
    (tmp_path / "joint.toml").write_text(blocks("joint-file.md", "toml")[0])
    with pytest.raises(condyle.CondyleError, match=r"tarsometatarsus\.ply is missing"):
        condyle.load_joint(tmp_path / "joint.toml")


@pytest.mark.parametrize("page", PAGES)
def test_no_example_is_passed_over(page):
    assert not blocks(page, ""), "name the block's language"
    assert {words[0] for words in commands(page)} <= {"condyle", *OTHER_PROGRAMS}
