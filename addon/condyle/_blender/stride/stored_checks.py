"""The last check is saved with its scene, so that the heat strip is there when the file is opened again.

It is for display alone. Exports and bakes check again, and the digests that were saved tell if it is out of date.
"""

import base64
import io
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..._errors import CondyleError
from ..._joints.score import Scores
from ..._stride.audit import Audit
from ..._stride.changes import Changes
from ..._stride.model import Cycle, Goals
from ..host import fields, file_state
from ..joint import records
from . import checks, strides

_VERSION = 1
_CYCLE, _SCORES = ("frames", "roots", "configurations"), ("viable", "subscores", "raw", "gap")


class _StoredChecks(file_state.Part):
    def saving(self, path: Path | None) -> None:
        for scene in (each for each in bpy.data.scenes if path and not each.library):
            if (check := checks.last(scene)) and check.audit:
                scene.condyle_check = _encoded(check, check.audit)  # type: ignore[attr-defined]

    def opened(self) -> None:
        scene: Any = bpy.context.scene
        # One that is damaged, of a later Condyle, or of joints that are gone is as good as none: check again.
        with suppress(CondyleError, KeyError, ValueError, EOFError, zipfile.BadZipFile):
            if scene.condyle_check:
                with np.load(io.BytesIO(base64.b64decode(scene.condyle_check))) as stored:
                    if stored["version"] == _VERSION:
                        checks.restore(_decoded(scene, dict(stored)))


def _encoded(check: checks.Check, audit: Audit) -> str:
    arrays: dict[str, Any] = {
        "version": _VERSION,
        "names": audit.foot.names,
        "fingerprints": [link.joint.fingerprint for link in audit.foot.links],
        "max_raw": [each.max_raw or 0 for each in audit.scores],
        "engine": audit.scores[0].engine,
        "threshold": audit.goals.threshold,
        "digest": str(check.digest),
        "refined": check.refined,
        **{name: getattr(audit.cycle, name) for name in _CYCLE},
        **{name: np.array([getattr(each, name) for each in audit.scores]) for name in _SCORES},
        **{f"fault {kind}": flags for kind, flags in audit.flags.items()},
    }
    for when, cycle in (("before", check.changes.before), ("after", check.changes.after)) if check.changes else ():
        arrays |= {f"{when} {name}": getattr(cycle, name) for name in _CYCLE}
    np.savez_compressed(packed := io.BytesIO(), **arrays)
    return base64.b64encode(packed.getvalue()).decode()


def _decoded(scene: Any, stored: dict[str, Any]) -> checks.Check:
    foot = strides.read_foot([records.named(scene, name) for name in stored["names"].tolist()])
    joints = [(link.joint.fingerprint, link.joint.max_raw or 0) for link in foot.links]
    same = joints == list(zip(stored["fingerprints"].tolist(), stored["max_raw"].tolist(), strict=True))
    cycle = Cycle(*(stored[name] for name in _CYCLE))
    engine = str(stored["engine"])
    scores = [
        Scores(cycle.configurations[:, at], engine=engine, max_raw=raw or None, **{n: stored[n][at] for n in _SCORES})
        for at, raw in enumerate(stored["max_raw"].tolist())
    ]
    flags = {name.removeprefix("fault "): value for name, value in stored.items() if name.startswith("fault ")}
    audit = Audit(foot, cycle, Goals(threshold=float(stored["threshold"])), scores, flags, None)
    check = checks.Check(scene.session_uid, b"", int(stored["digest"]) * same, bool(stored["refined"]), audit)
    if "before frames" in stored:
        cycles = (Cycle(*(stored[f"{when} {name}"] for name in _CYCLE)) for when in ("before", "after"))
        check = replace(check, changes=Changes(foot, *cycles))
    return check


PROPERTIES = {"Scene.condyle_check": fields.text(options={"HIDDEN"})}
