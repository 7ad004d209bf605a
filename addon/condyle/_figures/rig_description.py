"""A rig's record in words: the report's tables, and the first sentences of its methods."""

from collections.abc import Sequence

from .._explore.result import Result
from .._explore.rig_record import ROLES, RigRecord

_METHODS = {
    "mated": "found from both bones together, by Condyle's rigging from scans",
    "marked": "marked on the bones in Blender",
}
_UNKNOWN = "not recorded"


def making_rows(record: RigRecord) -> dict[str, str]:
    """How the rig was made. What the record lacks is said to be lacking."""
    rigging = record.rigging
    rows = {"Specimen": rigging.specimen or _UNKNOWN, "Scans": ", ".join(rigging.sources) or _UNKNOWN}
    rows |= {"Other bones": others} if (others := _others(record)) else {}
    rows["Smoothing"] = _UNKNOWN if rigging.smoothing is None else f"{rigging.smoothing} passes"
    rows["Patches"] = _METHODS.get(rigging.method, rigging.method or _UNKNOWN)
    rows["Patches"] += "; changed since the frames were fitted" * record.edited
    frames = {"mated": "fitted to the patches", "marked": "fitted to the patches, or placed, in Blender"}
    rows["Frames"] = frames.get(rigging.method, "as given")
    rows["Orientation"] = (
        _directions(record) or {True: "given", False: "never checked", None: _UNKNOWN}[rigging.oriented]
    )
    rows |= {f"Residual, {name}": f"{share:.1%} of the joint's radius" for name, share in record.residuals.items()}
    return rows | ({"Rigged in": f"Condyle {rigging.condyle_version}"} if rigging.condyle_version else {})


def surface_rows(record: RigRecord) -> list[list[str]]:
    """For each bone and then its patches: triangles, area, rays, and the start of the digest that names the mesh."""
    rows = []
    for role, bone in zip(ROLES, record.bones, strict=True):
        rows.append([f"{role.title()} bone", f"{bone.triangles:,}", "", "", bone.digest[:12]])
        for name, patch in bone.patches.items():
            rays = f"{patch.rays:,}" if patch.rays else ""
            rows.append([f"{role.title()} {name}", f"{patch.triangles:,}", _area(patch.area), rays, patch.digest[:12]])
    return rows


def frame_rows(record: RigRecord) -> list[list[str]]:
    """X, Y, Z and the origin of the fixed and the mobile frame, each in its mesh's coordinates."""
    columns = [bone.frame[:3].T for bone in record.bones]
    names = ("X", "Y", "Z", "Origin")
    return [
        [name, *(_vector(each[row].round(5) if row < 3 else each[row]) for each in columns)]
        for row, name in enumerate(names)
    ]


def sentences(result: Result, record: RigRecord | None) -> list[str]:
    """What only the author knows is asked for in brackets, so that it cannot be left out unseen."""
    if record is None:
        return ["[State the specimen, the scans and their smoothing, and how patches and frames were made.]"]
    rigging, (proximal, distal) = record.rigging, record.bones
    specimen = f"The specimen was {rigging.specimen}." if rigging.specimen else "[State the specimen.]"
    scans = f" (from {' and '.join(rigging.sources)})" * bool(rigging.sources)
    found = [specimen, f"The bones{scans} had {proximal.triangles:,} and {distal.triangles:,} triangles."]
    if others := _others(record):
        found.append(f"Other bones moved with them and could collide: {others}.")
    if rigging.smoothing is None:
        found.append("[State how they were scanned and smoothed.]")
    else:
        found.append(f"The scans were cleaned and given {rigging.smoothing} passes of Taubin smoothing.")
    if rigging.method in _METHODS:
        given = f" (given {directions})" if (directions := _directions(record)) else ""
        found.append(f"Articular surfaces were {_METHODS[rigging.method]}{given}.")
    else:
        found.append("[State how the articular surfaces were chosen.]")
    found += ["[They were edited after the frames were fitted: state how.]"] * record.edited
    areas = (
        f"{' and '.join(_area(patch.area) for patch in bone.patches.values())} {result.unit}² on the {role} bone"
        for role, bone in zip(ROLES, record.bones, strict=True)
    )
    order = f" ({', '.join(proximal.patches)})" * (len(proximal.patches) > 1)
    found.append(f"Their areas{order} were {', and '.join(areas)}.")
    fitted = rigging.method == "mated"
    found.append(
        "Condyle fitted each bone's frame to them." if fitted else "[State how the frames were fitted or placed.]"
    )
    if record.residuals:
        fits = " and ".join(f"{share:.1%} for the {name}" for name, share in record.residuals.items())
        found.append(f"The residuals of the best-fitting shapes (root mean square, of the joint's radius) were {fits}.")
    return found


def _others(record: RigRecord) -> str:
    return " and ".join(f"{bone.others} {role}" for role, bone in zip(ROLES, record.bones, strict=True) if bone.others)


def _directions(record: RigRecord) -> str:
    given = {"dorsal": record.rigging.dorsal, "distal": record.rigging.distal}
    return "; ".join(f"{name} {' and '.join(map(_vector, rows))}" for name, rows in given.items() if rows)


def _vector(values: Sequence[float]) -> str:
    return f"({', '.join(f'{value + 0:.6g}' for value in values)})".replace("-", "−")


def _area(area: float) -> str:
    return f"{area:,.0f}" if area >= 100 else f"{area:.3g}"
