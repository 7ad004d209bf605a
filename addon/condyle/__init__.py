"""Condyle tells from bones alone how an animal moved its joints.

The names in `__all__` are the public API. Every module with a leading underscore is private.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING, Any

from ._errors import CondyleError, CondyleWarning
from ._version import VERSION as __version__  # noqa: F401

if TYPE_CHECKING:
    from ._api.bodies import agility, mass
    from ._api.calibrations import calibrate
    from ._api.comparisons import compare
    from ._api.ensembles import uncertainty
    from ._api.figures import plot
    from ._api.motion import motion
    from ._api.phylogeny import pgls
    from ._api.publishing.archives import archive
    from ._api.publishing.gap_maps import gaps
    from ._api.publishing.pictures import picture
    from ._api.publishing.reports import report
    from ._api.publishing.verification import verify
    from ._api.rigging.reviews import review
    from ._api.rigging.rigs import rig
    from ._api.scores import score
    from ._api.searches import search
    from ._api.sweeps import sweep
    from ._api.tissue.ligaments import add_ligaments
    from ._blender.api import check_stride as check_stride
    from ._blender.api import refine_stride as refine_stride
    from ._blender.api import scene_joint as scene_joint
    from ._explore.analysis.measured import Motion
    from ._explore.result import Result
    from ._files.joint_file import load_joint, save_joint
    from ._files.result_file import load_result
    from ._joints.joint import Joint
    from ._joints.score import Scores
    from ._joints.tissue import Gap, Ligament

# Loaded on first use, so that enabling the add-on and `condyle --help` stay quick and never load bpy.
_HOMES = {
    "Gap": "_joints.tissue",
    "Joint": "_joints.joint",
    "Ligament": "_joints.tissue",
    "Motion": "_explore.analysis.measured",
    "Result": "_explore.result",
    "Scores": "_joints.score",
    "add_ligaments": "_api.tissue.ligaments",
    "agility": "_api.bodies",
    "calibrate": "_api.calibrations",
    "archive": "_api.publishing.archives",
    "check_stride": "_blender.api",
    "compare": "_api.comparisons",
    "gaps": "_api.publishing.gap_maps",
    "load_joint": "_files.joint_file",
    "load_result": "_files.result_file",
    "mass": "_api.bodies",
    "motion": "_api.motion",
    "pgls": "_api.phylogeny",
    "picture": "_api.publishing.pictures",
    "plot": "_api.figures",
    "refine_stride": "_blender.api",
    "report": "_api.publishing.reports",
    "review": "_api.rigging.reviews",
    "rig": "_api.rigging.rigs",
    "save_joint": "_files.joint_file",
    "scene_joint": "_blender.api",
    "score": "_api.scores",
    "search": "_api.searches",
    "sweep": "_api.sweeps",
    "uncertainty": "_api.ensembles",
    "verify": "_api.publishing.verification",
}

# Those of `_blender.api` are public too. They are left out so that `from condyle import *` works without Blender.
__all__ = [
    "CondyleError",
    "CondyleWarning",
    "Gap",
    "Joint",
    "Ligament",
    "Motion",
    "Result",
    "Scores",
    "add_ligaments",
    "agility",
    "archive",
    "calibrate",
    "compare",
    "gaps",
    "load_joint",
    "load_result",
    "mass",
    "motion",
    "pgls",
    "picture",
    "plot",
    "report",
    "review",
    "rig",
    "save_joint",
    "score",
    "search",
    "sweep",
    "uncertainty",
    "verify",
]


def __getattr__(name: str) -> Any:
    # Blender's glTF exporter looks for this on every enabled add-on.
    if name == "glTF2ExportUserExtension":
        return getattr(_import_module("._blender.ik.gltf_hook", __name__), name)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})


def register() -> None:
    """Called by Blender when the add-on is enabled."""
    _import_module("._blender", __name__).register()
    _import_module("._blender.command", __name__).register(_import_module("._cli", __name__).main)


def unregister() -> None:
    """Called by Blender when the add-on is disabled."""
    _import_module("._blender.command", __name__).unregister()
    _import_module("._blender", __name__).unregister()
