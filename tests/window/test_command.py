"""The installed extension without a window: `blender -c condyle`, scripts and workers."""

import json
import re

import numpy as np
import pytest

import condyle
from condyle._samples.joints import sample_joint
from window.profiles import PACKAGE


def test_every_command_is_offered(blender, cli):
    done = blender.run("-c", "condyle", "--help")
    assert done.returncode == 0
    listed = [re.findall(r"^    (\w+)", text, re.MULTILINE) for text in (done.stdout, cli("--help").stdout)]
    assert "score" in listed[0] and listed[0] == listed[1]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("-c condyle fit", 2, "required"),
        ("-c condyle fit absent.ply --shape plane", 1, "absent.ply"),
        ("-b absent.blend -c condyle --version", 1, "could not open absent.blend"),
    ],
)
def test_failure_has_its_exit_code(blender, tmp_path, arguments, code, message):
    done = blender.run(*arguments.split(), cwd=tmp_path)
    assert done.returncode == code
    assert message in done.stderr and "Traceback" not in done.stderr


def test_the_zip_holds_all_that_is_imported_and_breaks_no_rule(blender):
    code = f"""
import addon_utils, importlib, pkgutil
from bl_ext.user_default import condyle
for found in pkgutil.walk_packages(condyle.__path__, {PACKAGE!r} + "."):
    try:
        importlib.import_module(found.name)
    except ModuleNotFoundError as error:
        assert error.name in ("dask", "distributed"), error
import numpy
assert "extensions" not in numpy.__file__
print("warnings:", addon_utils._extensions_warnings_get())
"""
    assert "warnings: {}" in blender.python(code)


# The function travels as its source, since a worker cannot import this file.
SCRIPT = """
import importlib, json
from bl_ext.user_default import condyle

class Job:
    def __reduce__(self):
        return eval, ("lambda channel, score, joint, poses: channel.send([(score.__module__, s.engine, s.raw.tolist())"
            " for s in (score(joint, poses, engine=name) for name in ('compiled', 'bvhtree'))])",)

launch = importlib.import_module(condyle.__name__ + "._jobs.launch")
with launch.start_worker(Job(), condyle.score, condyle.load_joint({path!r}), {poses!r}) as worker:
    print("answer:", json.dumps(worker.channel.receive()))
"""


def test_a_script_starts_a_worker_that_uses_both_engines(blender, tmp_path):
    joint, poses = sample_joint("toe", detail=0.5), [[0, 0, 0], [30, 0, 0]]
    condyle.save_joint(joint, tmp_path / "joint.toml")
    printed = blender.python(SCRIPT.format(path=str(tmp_path / "joint.toml"), poses=poses))
    modules, engines, raws = zip(*json.loads(re.search("answer: (.*)", printed)[1]), strict=True)
    assert engines == ("compiled", "bvhtree")
    assert all(module.startswith(PACKAGE) for module in modules)
    expected = condyle.score(joint, poses).raw
    assert expected.min() > 1
    np.testing.assert_allclose(raws, [expected, expected], atol=1e-4)


MAKE_SCENE = """
import bpy
from bl_ext.user_default import condyle
from bl_ext.user_default.condyle._blender.joint.importing import add_joints
from bl_ext.user_default.condyle._samples.joints import sample_joint

add_joints(bpy.context.scene, "foot", [sample_joint("toe", detail=0.5)], seat=False)
text = bpy.data.texts.new("stored.py")
text.write("print('the stored script ran')")
text.use_module = True
bpy.ops.wm.save_as_mainfile(filepath={path!r})
"""


def test_a_blend_file_serves_commands_and_scripts(blender, tmp_path):
    scene, result = tmp_path / "foot.blend", tmp_path / "toe.condyle"
    blender.python(MAKE_SCENE.format(path=str(scene)))
    # With -y, Blender would run the stored script if left to itself.
    sweep = "-y", "-c", "condyle", "sweep", "--fe", 0, 10, "--abad", 0, 5, "--lar", 0, 5, "--json", "-o"
    done = blender.run(*sweep, result, scene, "--joint", "generated_toe")
    assert done.returncode == 0, done.stderr
    assert isinstance(json.loads(done.stdout), dict)
    assert "script ran" not in done.stdout + done.stderr and "was not run" in done.stderr
    assert condyle.load_result(result).rotations.tolist() == [[0, 0, 0], [5, 0, 0]]

    script = tmp_path / "script.py"
    lines = "from bl_ext.user_default import condyle", "print(condyle.scene_joint().kind)", "condyle.scene_joint('x')"
    script.write_text("\n".join(lines))
    done = blender.run("-b", scene, "--python-exit-code", 1, "-P", script)
    assert sample_joint("toe", detail=0.5).kind in done.stdout.split()
    assert done.returncode == 1 and "generated_toe" in done.stderr
