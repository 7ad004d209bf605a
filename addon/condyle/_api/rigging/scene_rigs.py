"""The work of the Rig Bones button, for scans that may have been moved about in a scene. It runs in a worker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._arrays import Floats
from ..._engines import create_engine
from ..._errors import CondyleError
from ..._geometry.mesh import Mesh
from ..._joints.bone import Bone
from ..._joints.joint import Joint
from ..._joints.rigging import patches_digest
from ..._rigging.anatomy import Fit
from .rigs import FailedJoint, Link, RiggedJoint, Scan, default_kinds, find_links, rig_bones


@dataclass(frozen=True, eq=False)
class RiggingBones:
    """`scans` and the `links`' ends are in each scan's own coordinates, and so are the joints that come of them.

    placements: for scans that lie in one space, the rigid 4×4 that puts each there; else None.
    links: the tree, whose kinds are set here. If it is empty, it is found from where the scans lie.
    first: the most proximal scan.
    """

    scans: Sequence[Scan]
    placements: Sequence[Floats] | None
    links: Sequence[Link]
    first: int
    first_kind: str
    claws: bool
    side: str
    unit: str
    smooth: int

    def __call__(self, tell: Callable[[str], None] = lambda _: None) -> list[RiggedJoint | FailedJoint]:
        scans, links, placements = list(self.scans), self.links, self.placements or ()
        back: dict[int, Floats] = {}
        for index, placement in enumerate(placements):
            across = np.linalg.inv(placements[self.first]) @ placement
            if not np.allclose(across, np.eye(4), rtol=0, atol=1e-7):
                scans[index] = replace(scans[index], mesh=scans[index].mesh.transformed(across))
                back[index] = np.linalg.inv(across)
        if not links:
            tell("Finding which bones meet")
            pairs = find_links([scan.mesh for scan in scans], self.first, pelvis=self.first_kind == "hip")
            links = [Link(*pair, "") for pair in pairs]
        if not links:
            raise CondyleError(
                f"no scan lies end to end with {scans[self.first].name}; move them roughly into place, "
                "or choose Apart and point out each one"
            )
        kinds = default_kinds([(link.proximal, link.distal) for link in links], self.first_kind, claws=self.claws)
        results = rig_bones(
            scans,
            [replace(link, kind=kind) for link, kind in zip(links, kinds, strict=True)],
            self.side,
            self.unit,
            placed=self.placements is not None,
            smooth=self.smooth,
            progress=lambda done, total: tell(f"Rigging, {100 * done // total}%"),
        )
        meshes: dict[int, Mesh] = {}
        tell("Looking for bones that cross")
        return [_moved(_clear(each), back, meshes) if isinstance(each, RiggedJoint) else each for each in results]


def _clear(rigged: RiggedJoint) -> RiggedJoint:
    """Scans that cross have no score, so they keep their rotation and are shown at its best translation."""
    if not rigged.articulated:
        return rigged
    engine, scanned = create_engine(rigged.joint, "compiled"), np.array([rigged.configuration])
    if engine.score(scanned).viable[0] or not (best := engine.best(scanned[:, :3], prune=False)).viable[0]:
        return rigged
    return replace(rigged, configuration=tuple(best.configurations[0].tolist()), articulated=False)


def _moved(rigged: RiggedJoint, back: dict[int, Floats], meshes: dict[int, Mesh]) -> RiggedJoint:
    """The same joint, with each bone back in its scan's own coordinates. `meshes` keeps a shared bone shared."""
    joint, bones, fits = rigged.joint, {}, list(rigged.fits)
    for role, index in (("proximal", rigged.link.proximal), ("distal", rigged.link.distal)):
        bone = bones[role] = getattr(joint, role)
        if (matrix := back.get(index)) is not None:
            moved = bone.mesh.transformed(matrix)
            # In single precision, as Blender will hold it.
            mesh = meshes.setdefault(index, Mesh(moved.vertices.astype(np.float32), moved.faces))
            patches = {name: mesh.subset(faces) for name, faces in rigged.faces[role].items()}
            bones[role] = Bone(mesh, patches, matrix @ bone.frame)
            fits = [_moved_fit(fit, matrix) if fit.role == role else fit for fit in fits]
    return replace(rigged, joint=_with_bones(joint, bones["proximal"], bones["distal"]), fits=tuple(fits))


def _moved_fit(fit: Fit, matrix: Floats) -> Fit:
    turned = {"axis": matrix[:3, :3] @ axis} if (axis := getattr(fit.shape, "axis", None)) is not None else {}
    return Fit(fit.role, replace(fit.shape, centre=matrix[:3] @ np.r_[fit.shape.centre, 1], **turned))


def _with_bones(joint: Joint, proximal: Bone, distal: Bone) -> Joint:
    """A rigid move changes no score, so the calibration is kept."""
    rigging = joint.rigging and replace(joint.rigging, patches_digest=patches_digest(proximal.patches, distal.patches))
    calibration = joint.calibration and replace(joint.calibration, fingerprint=None)
    return replace(joint, proximal=proximal, distal=distal, rigging=rigging, calibration=calibration)
