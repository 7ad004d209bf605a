"""Checks and fitted shapes of a mesh file."""

from pathlib import Path
from typing import Any

import numpy as np

from ..._errors import naming
from ..._files.meshes.mesh_file import read_mesh
from ..._files.tables.units import canonical
from ..._geometry.checks import check_bone
from ..._geometry.fits import fit_cylinder, fit_ellipsoid, fit_plane, fit_sphere

_FITS: dict[str, tuple[Any, tuple[str, ...]]] = {
    "cylinder": (fit_cylinder, ("centre", "axis", "radius", "height", "rms")),
    "ellipsoid": (fit_ellipsoid, ("centre", "axes", "radii", "rms")),
    "plane": (fit_plane, ("centre", "axis", "rms")),
    "sphere": (fit_sphere, ("centre", "radius", "rms")),
}


def check_mesh(path: Path, unit: str | None) -> dict[str, Any]:
    """The number of a bone's faces, and its defects. With a unit, its size is checked too."""
    mesh = read_mesh(path)
    with naming(path):
        defects = check_bone(mesh, unit and canonical(unit))
    rows = [{"kind": defect.kind, "message": defect.message, "faces": len(defect.faces)} for defect in defects]
    return {"faces": len(mesh.faces), "defects": rows}


def fit_shape(path: Path, shape: str) -> dict[str, Any]:
    """The numbers of the "cylinder", "ellipsoid", "plane" or "sphere" that fits a mesh best, in the mesh's unit."""
    mesh, (fit, names) = read_mesh(path), _FITS[shape]
    with naming(path):
        fitted = fit(mesh)
    return {name: np.asarray(getattr(fitted, name)).tolist() for name in names}
