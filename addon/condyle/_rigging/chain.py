"""From raw scans to joints that are ready to score, a whole toe or foot at a time. See docs/rigging.md."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .._arrays import Floats, Ints
from .._engines.protocol import Engine
from .._errors import CondyleError, CondyleWarning, check_choice
from .._geometry.checks import METRES, PLAUSIBLE
from .._geometry.cleanup import DEFAULT_SMOOTH
from .._geometry.mesh import Mesh
from .._joints.bone import Bone
from .._joints.conventions import straight_fe
from .._joints.joint import CHOICES, Calibration, Joint
from .._joints.pose import configurations_of, wrapped
from .._joints.rays import DEFAULT_RAYS
from .._joints.rigging import Rigging, patches_digest
from .._version import VERSION
from .anatomy import Anatomy, Fit
from .cautions import Caution, residuals_of
from .frames import fit_frames
from .mating.ends import Shell
from .pivots import ROLES, pivots_of
from .prisms import fitted_prism
from .review import review
from .scans import Link, Scan, cleaned_scan, direction, joint_names, medial_of, plane_of, vector
from .surfaces import Surfaces, own_directions, surfaces_apart, surfaces_in_place
from .survey import Survey

Progress = Callable[[int, int], object]


@dataclass(frozen=True, eq=False)
class RiggedJoint:
    """A joint made from two scans. Its bones are the cleaned scans, each still in its own scan's coordinates.

    faces: for "proximal" and "distal", each patch by name, as indices of the cleaned bone's faces.
    fits: the shapes that set the frames.
    configuration: fe, abad, lar, tx, ty, tz of the scans if they lie `articulated`, else of a straight, seated pose.
    best_raw: the largest raw that a quick search found, or None if no pose was viable. It is no proof of a good rig.
    """

    name: str
    link: Link
    joint: Joint
    faces: dict[str, dict[str, Ints]]
    fits: tuple[Fit, ...]
    configuration: tuple[float, ...]
    articulated: bool
    best_raw: float | None
    cautions: tuple[Caution, ...]


@dataclass(frozen=True, eq=False)
class FailedJoint:
    """A link that could not be rigged. The `message` says why."""

    name: str
    link: Link
    message: str


def rig_bones(
    scans: Sequence[Scan],
    links: Sequence[Link],
    side: str,
    unit: str,
    *,
    placed: bool,
    smooth: int = DEFAULT_SMOOTH,
    progress: Progress | None = None,
) -> list[RiggedJoint | FailedJoint]:
    """One result for each link, in order. A joint that fails loses no other; a bad argument raises CondyleError.

    placed: whether the scans lie in one space, articulated or roughly so. Then the most proximal scan needs `dorsal`.
        Otherwise every scan needs `dorsal` and `distal`.
    progress: called with the steps finished and their total.
    """
    _check(scans, links, side, unit, placed, smooth)
    chain = _Chain(scans, links, side, unit, placed, smooth)
    used = sorted({bone for link in links for bone in (link.proximal, link.distal)})
    steps: list[tuple[Callable[[int], None], int]] = [(chain.clean, bone) for bone in used]
    steps += [(step, index) for step in (chain.find_surfaces, chain.rig) for index in chain.order]
    for done, (step, index) in enumerate(steps):
        if progress:
            progress(done, len(steps))
        step(index)
    if progress:
        progress(len(steps), len(steps))
    return [chain.results[index] for index in range(len(links))]


def _check(scans: Sequence[Scan], links: Sequence[Link], side: str, unit: str, placed: bool, smooth: int) -> None:
    choices = [("side", side, CHOICES["side"]), ("unit", unit, tuple(METRES))]
    for key, value, allowed in [*choices, *(("kind", link.kind, CHOICES["kind"]) for link in links)]:
        check_choice(key, value, allowed)
    if not (isinstance(smooth, int) and 0 <= smooth <= 1000):
        raise CondyleError(f"smooth must be a whole number of passes from 0 to 1000, not {smooth!r}")
    parents = {link.distal: link.proximal for link in links}
    bones = {*parents, *parents.values()}
    if not links or not bones <= set(range(len(scans))):
        raise CondyleError("a rig needs at least one joint, and two of the scans at each")
    if len(parents) < len(links) or any(bone in _ancestors(parents, bone) for bone in bones):
        raise CondyleError("the joints must form a tree, in which each bone hangs from one other")
    pelves = {link.proximal for link in links if link.kind == "hip"}
    if pelves & set(parents):
        raise CondyleError("a hip must be the first joint of its chain, as a pelvis hangs from no other bone")
    for bone in sorted(bones):
        scan = scans[bone]
        if plane_of(scan) and bone not in pelves:
            raise CondyleError(f"a midsagittal plane is for the pelvis of a hip, which {scan.name} is not")
        if not placed:
            if scan.dorsal is None or scan.distal is None:
                raise CondyleError(
                    f"{scan.name} has coordinates of its own, so it needs a dorsal and a distal direction"
                )
            own_directions(scan, side)
        elif bone not in parents:
            if scan.dorsal is None:
                raise CondyleError(f"say which way is dorsal on {scan.name}: the shapes of bones cannot tell")
            direction(scan.dorsal, f"the dorsal direction of {scan.name}")


def _ancestors(parents: dict[int, int], bone: int) -> list[int]:
    """The bones that this one hangs from, the nearest first. In a loop it is among them."""
    found: list[int] = []
    while bone in parents and parents[bone] not in found:
        found.append(bone := parents[bone])
    return found


class _Chain:
    """The work in hand. Bones are known by their indices among the scans, and joints by theirs among the links."""

    def __init__(
        self, scans: Sequence[Scan], links: Sequence[Link], side: str, unit: str, placed: bool, smooth: int
    ) -> None:
        self.scans, self.links, self.names = scans, links, joint_names(scans, links)
        self.side, self.unit, self.placed, self.smooth = side, unit, placed, smooth
        self.order = sorted(range(len(links)), key=lambda index: len(self._above(links[index].distal)))
        self.bones: dict[int, Shell | str] = {}
        self.medials: dict[int, Floats] = {}
        self.surfaces: dict[int, Surfaces] = {}
        self.results: dict[int, RiggedJoint | FailedJoint] = {}

    def clean(self, bone: int) -> None:
        try:
            self.bones[bone] = cleaned_scan(self.scans[bone].mesh, self.smooth)
        except CondyleError as error:
            self.bones[bone] = f"{self.scans[bone].name}: {error}"

    def find_surfaces(self, index: int) -> None:
        link = self.links[index]
        scans = self.scans[link.proximal], self.scans[link.distal]
        try:
            if self.placed:
                found = surfaces_in_place(link, scans, self._pair(link), self.side, self._medial(link))
                self.medials[link.distal] = found.medial
            else:
                found = surfaces_apart(link, scans, self._pair(link), self.side)
            self.surfaces[index] = found
        except (CondyleError, np.linalg.LinAlgError) as error:
            self.results[index] = FailedJoint(self.names[index], link, str(error))

    def rig(self, index: int) -> None:
        if index not in self.surfaces:
            return
        try:
            self.results[index] = self._rigged(index)
        except CondyleError as error:
            self.results[index] = FailedJoint(self.names[index], self.links[index], str(error))

    def _pair(self, link: Link) -> tuple[Shell, Shell]:
        proximal, distal = self.bones[link.proximal], self.bones[link.distal]
        if isinstance(proximal, str) or isinstance(distal, str):
            raise CondyleError(proximal if isinstance(proximal, str) else distal)
        return proximal, distal

    def _medial(self, link: Link) -> Floats | None:
        """Medial as the joints above a link found it, or None at the first bone, whose own direction gives it."""
        above = self._above(link.proximal)
        if not above:
            return None
        if known := [self.medials[bone] for bone in (link.proximal, *above) if bone in self.medials]:
            return known[0]
        # Every joint above has failed, and the first bone may be unfit to clean.
        root = self.scans[above[-1]]
        if any(each.kind == "hip" and each.proximal == above[-1] for each in self.links):
            raise CondyleError("without the hip, nothing shows which way is medial; rig from the femur down")
        dorsal = direction(root.dorsal, "dorsal")
        along = Shell(root.mesh).towards(self.scans[[link.proximal, *above][-2]].mesh.centroid)
        return medial_of(along, dorsal, self.side, root.name)

    def _above(self, bone: int) -> list[int]:
        return _ancestors({link.distal: link.proximal for link in self.links}, bone)

    def _patches(self, index: int, role: int) -> dict[str, Mesh]:
        mesh = self._pair(self.links[index])[role].mesh
        return {name: mesh.subset(faces) for name, faces in self.surfaces[index].patches[role].items()}

    def _anatomy(self, index: int, role: int) -> Anatomy:
        """A bone's other end sets its long axis, if it has one joint there and that was found beyond doubt."""
        link = self.links[index]
        bone = (link.proximal, link.distal)[role]
        others = [at for at, each in enumerate(self.links) if (each.distal, each.proximal)[role] == bone]
        sure = len(others) == 1 and others[0] in self.surfaces and not self.surfaces[others[0]].unsure
        far = self._patches(others[0], 1 - role) if sure else {}
        femur = link.kind == "knee" and role == 0
        far = far if len(far) == 2 or (femur and far and self.links[others[0]].kind == "hip") else {}
        axis = self.surfaces[index].held_axis if ROLES[role] != self.surfaces[index].rays_from else None
        return Anatomy(self._pair(link)[role].mesh, self._patches(index, role), far, axis=axis)

    def _rigged(self, index: int) -> RiggedJoint:
        link, surfaces = self.links[index], self.surfaces[index]
        anatomy = self._anatomy(index, 0), self._anatomy(index, 1)
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", CondyleWarning)
            fitted = surfaces.fitted or fit_frames(link.kind, self.side, *anatomy, surfaces.docked)
        fit_cautions = [
            *surfaces.fit_cautions,
            *(str(each.message) for each in caught if each.category is CondyleWarning),
        ]
        joint = Joint(
            name=self.names[index],
            kind=link.kind,
            side=self.side,
            unit=self.unit,
            proximal=Bone(anatomy[0].mesh, anatomy[0].patches, fitted.proximal),
            distal=Bone(anatomy[1].mesh, anatomy[1].patches, fitted.distal),
            prism=fitted.prism,
            rays_from=surfaces.rays_from,
            rays=DEFAULT_RAYS,
        )
        scanned = _configuration(joint, np.eye(4)) if surfaces.articulated else None
        record = self._record(link, joint, scanned, fit_cautions)
        survey = Survey(joint)
        joint = replace(joint, prism=fitted_prism(joint, scanned, survey), rigging=record)
        survey = survey.for_prism_of(joint)
        found = review(joint, survey)
        shown = scanned or _straight(survey.exact, surfaces.docked) or found.best_configuration
        if found.best_raw:
            joint = replace(joint, calibration=Calibration(found.best_raw, joint.fingerprint, provisional=True))
        return RiggedJoint(
            name=joint.name,
            link=link,
            joint=joint,
            faces=dict(zip(ROLES, surfaces.patches, strict=True)),
            fits=fitted.fits,
            configuration=shown or _configuration(joint, np.eye(4) if surfaces.docked is None else surfaces.docked),
            articulated=surfaces.articulated,
            best_raw=found.best_raw,
            cautions=found.cautions,
        )

    def _record(self, link: Link, joint: Joint, scanned: tuple[float, ...] | None, fit_cautions: list[str]) -> Rigging:
        pair = self.scans[link.proximal], self.scans[link.distal]
        root = self.scans[self._above(link.distal)[-1]]
        told = [root] if self.placed else pair
        for scan, bone in zip(pair, (joint.proximal, joint.distal), strict=True):
            if not PLAUSIBLE[0] <= bone.mesh.size * METRES[self.unit] <= PLAUSIBLE[1]:
                fit_cautions.append(f"{scan.name} would be {bone.mesh.size:.3g} {self.unit} long; check the unit")
        return Rigging(
            method="mated",
            condyle_version=VERSION,
            sources=tuple(scan.source or scan.name for scan in pair),
            smoothing=self.smooth,
            dorsal=tuple(tuple(vector(scan.dorsal, "dorsal")) for scan in told),
            distal=tuple(tuple(vector(scan.distal, "distal")) for scan in told if scan.distal is not None),
            oriented=True,
            residuals={name: round(share, 4) for name, share in residuals_of(joint, pivots_of(joint)).items()},
            scanned=scanned,
            patches_digest=patches_digest(joint.proximal.patches, joint.distal.patches),
            fit_cautions=tuple(fit_cautions),
        )


def _configuration(joint: Joint, placement: Floats) -> tuple[float, ...]:
    """The configuration in which the distal mesh lies at a 4×4 placement in the proximal mesh's coordinates."""
    relative = np.linalg.inv(joint.proximal.frame) @ placement @ joint.distal.frame
    return tuple(configurations_of(relative, turning=joint.turning).tolist())


def _straight(engine: Engine, docked: Floats | None) -> tuple[float, ...] | None:
    """The best pose of a straight hinge or hip, turned about as it was docked; None if it cannot be straight."""
    if docked is None:
        return None
    joint = engine.joint
    _, abad, lar = np.round(_configuration(joint, docked)[:3])
    fe = float(wrapped(np.array(straight_fe(joint.kind))))
    found = engine.best(np.array([[fe, 0, 0], [fe, abad, lar]]), prune=False)
    return tuple(found.configurations[np.nanargmax(found.raw)].tolist()) if (found.raw > 0).any() else None
