"""The builder, on made-up wheels. tests/window/ installs a zip of the real ones."""

import tomllib
import zipfile

import pytest

import condyle
from condyle._errors import wheel_advice
from window.profiles import builder


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """publish(name, version, *requirements) offers pip a wheel, and pip looks nowhere else."""
    index = tmp_path / "index"
    index.mkdir()
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(index))
    monkeypatch.setattr(builder, "dependencies", lambda: ["femur"])

    def write(name, version, *requirements):
        with zipfile.ZipFile(index / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
            lines += [f"Requires-Dist: {requirement}" for requirement in requirements]
            wheel.writestr(f"{name}-{version}.dist-info/METADATA", "\n".join(lines))
            wheel.writestr(f"{name}-{version}.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any")

    write("numpy", "1.24.3")
    return write


def test_a_zip_holds_the_wheels_of_its_target_and_no_numpy(publish, tmp_path, monkeypatch):
    publish("femur", "2", "numpy>=1.26")
    publish("femur", "1", "numpy>=1.20", "tibia; sys_platform == 'win32'", "fibula; sys_platform != 'win32'")
    publish("tibia", "1")
    publish("fibula", "1")
    path = builder.build("windows-x64", "3.11", tmp_path / "out", tmp_path / "cache")
    with zipfile.ZipFile(path) as archive:
        names, manifest = archive.namelist(), tomllib.loads(archive.read("blender_manifest.toml").decode())
    wheels = ["wheels/femur-1-py3-none-any.whl", "wheels/tibia-1-py3-none-any.whl"]
    assert [name for name in names if name.endswith(".whl")] == wheels
    assert manifest["wheels"] == [f"./{name}" for name in wheels]
    assert (manifest["platforms"], manifest["version"]) == (["windows-x64"], condyle.__version__)
    assert {"__init__.py", "LICENSE", "_jobs/launch.py"} <= set(names)
    assert not any("__pycache__" in name for name in names)

    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "out"))
    assert builder.build("windows-x64", "3.11", tmp_path / "out", tmp_path / "cache") == path


def test_a_wheel_that_refuses_a_later_blenders_numpy_stops_the_build(publish, tmp_path):
    publish("femur", "1", "numpy<1.25")
    with pytest.raises(builder.BuildError, match=r"numpy<1\.25"):
        builder.build("linux-x64", "3.11", tmp_path / "out", tmp_path / "cache")
    assert not (tmp_path / "out").exists()


def test_by_default_a_zip_fits_a_release_from_blender_org(monkeypatch):
    for own, expected in (("3.12", ["3.11", "3.13"]), ("3.13", ["3.13"])):
        monkeypatch.setattr("sysconfig.get_python_version", lambda own=own: own)
        assert [python for _, python in builder.targets("windows-x64", None)] == expected


def test_the_blender_extra_is_not_advised_where_it_has_no_wheel(monkeypatch):
    monkeypatch.setattr("platform.machine", lambda: "AMD64")
    for version, advice in (((3, 12), "has no wheel for 3.12"), ((3, 13), "install Condyle's `blender` extra")):
        with monkeypatch.context() as patch:
            patch.setattr("sys.version_info", version)
            assert advice in wheel_advice()
