"""The record of how a joint's rig was made, which stays true when its bones are scaled, mirrored or given an origin."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..._geometry.mesh import Mesh
from ..._joints.rigging import Rigging, patches_digest
from . import records
from .properties import ROLES, CondyleJoint

Patches = Sequence[Mapping[str, Mesh]]
# The digest of patches that are known to have changed since the frames were fitted.
CHANGED = "changed"


def stored(record: CondyleJoint) -> Rigging | None:
    return records.decoded(record.rigging, Rigging, "record of rigging")


def store(record: CondyleJoint, rigging: Rigging, fitted_to: Patches | None = None) -> None:
    """`fitted_to` are the two bones' present patches, if the frames belong to them."""
    digest = _digest(fitted_to) if fitted_to else rigging.patches_digest
    record.rigging = json.dumps(replace(rigging, patches_digest=digest).table())


def current(record: CondyleJoint, patches: Patches, scale: float) -> Rigging | None:
    """As a joint file would hold it. `scale` is how the bones have been scaled since their frames were set."""
    rigging, unoriented = stored(record), any(record.bone(role).unoriented for role in ROLES)
    if rigging is None:
        return Rigging(oriented=False) if unoriented else None
    digest = rigging.patches_digest and (CHANGED if is_stale(record, patches) else patches_digest(*patches))
    scanned = rigging.scanned and tuple(np.multiply(rigging.scanned, [1, 1, 1, scale, scale, scale]))
    oriented = not unoriented and (None if rigging.oriented is None else True)
    return replace(rigging, patches_digest=digest, scanned=scanned, oriented=oriented)


def is_stale(record: CondyleJoint, patches: Patches) -> bool:
    """Whether the patches have changed since the frames were fitted."""
    rigging = stored(record)
    return rigging is not None and rigging.patches_digest not in ("", _digest(patches))


def _digest(patches: Patches) -> str:
    """Of which faces each patch has, wherever they are."""
    parts = (name.encode() + np.sort(own[name].faces).tobytes() for own in patches for name in sorted(own))
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]
