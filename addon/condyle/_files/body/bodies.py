"""Reading a body from any file that can describe one: slices, contours, two silhouettes or a closed mesh."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..._body.agility import CM2_PER_M2
from ..._body.body import Body
from ..._body.outlines import area
from ..._body.parts import Part, Tissue
from ..._body.sections import Sections
from ..._body.shells import closed
from ..._body.slicing import Drawing, Leg, sliced
from ..._errors import CondyleError, CondyleWarning
from ..._geometry.mesh import Mesh
from ..meshes import mesh_file
from ..tables.table import read_table
from . import contours, silhouettes, slices

_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Scaling:
    """A body's size, as one of: metres per unit; its length in metres; a known length in metres and as drawn."""

    scale: float | None = None
    length: float | None = None
    known: float | None = None
    drawn: float | None = None

    def __post_init__(self) -> None:
        if sum(value is not None for value in (self.scale, self.length, self.known)) > 1:
            raise CondyleError("give only one of the scale, the body's length and a known length")
        given = {
            "scale": self.scale,
            "body's length": self.length,
            "known length": self.known,
            "drawn length": self.drawn,
        }
        for name, value in given.items():
            if value is not None and not 0 < value < math.inf:
                raise CondyleError(f"the {name} must be above zero, not {value:g}")
        if self.drawn is not None and self.known is None:
            raise CondyleError("a drawn length needs the known length, in metres, that it stands for")

    def factor(self, length: float, bar: float | None = None) -> float:
        """Return the metres per unit of a body that is `length` units long, with a scale bar of `bar` units."""
        drawn = self.drawn or bar
        if self.known is not None:
            if not drawn:
                raise CondyleError("a known length needs its drawn length, or a line traced along it")
            return self.known / drawn
        if bar is not None and self == Scaling():
            raise CondyleError("the outlines have a `scale` contour; give the known length, in metres, that it shows")
        return self.length / length if self.length else self.scale or 1.0


@dataclass(frozen=True)
class Recipe:
    """The choices that turn shapes into a body. `front_first` says that the snout is at the low end of x."""

    tissue: Tissue = field(default_factory=Tissue)
    regions: Sequence[tuple[float, Tissue]] = ()
    scaling: Scaling = field(default_factory=Scaling)
    leg: Leg = field(default_factory=Leg)
    count: int = 100
    front_first: bool = True


@dataclass(frozen=True, eq=False)
class Built:
    """A body as built. `scale` is the metres per unit of its source, and `ilium` a traced ilium's area in cm²."""

    body: Body
    scale: float
    ilium: float | None = None


def read_body(path: Path, recipe: Recipe, dorsal: Path | None = None, leg: Path | None = None, up: str = "z") -> Built:
    suffix = path.suffix.lower()
    if up not in ("y", "z") or (up == "y" and suffix not in mesh_file.SUFFIXES):
        raise CondyleError("the axis that points up is z, or for a mesh y or z")
    if suffix in silhouettes.SUFFIXES:
        if dorsal is None:
            raise CondyleError(f"{path} is one silhouette; give the lateral image and then the dorsal one")
        if recipe.scaling == Scaling():
            raise CondyleError("images have no scale; give the body's length, or a known length and its pixels")
        return from_drawing(silhouettes.read_silhouettes(path, dorsal, leg), recipe)
    if dorsal is not None:
        raise CondyleError(f"only a silhouette takes a second file, and {path} is not an image")
    if suffix in mesh_file.SUFFIXES:
        turn = _Y_UP if up == "y" else np.eye(4)
        axial, *legs = (closed(mesh_file.read_mesh(file).transformed(turn), str(file)) for file in (path, leg) if file)
        return from_meshes(axial, legs[0] if legs else None, recipe)
    if leg is not None:
        raise CondyleError(f"the leg of a table belongs in that table, not in {leg}")
    table = read_table(
        path, expect=dict.fromkeys(("x", "half_width", "half_height", *contours.COLUMNS, *slices.COLUMNS))
    )
    if table.has("contour"):
        return from_drawing(contours.drawing_in(table), recipe)
    if recipe.scaling != Scaling():
        raise CondyleError(f"{path} holds slices, which are not scaled; state their unit in the header, as `x (cm)`")
    body = slices.body_in(table, recipe.tissue)
    if recipe.regions and body.axial.tissues != (recipe.tissue,):
        raise CondyleError(f"{path} has regions of its own; remove those or the others")
    if recipe.regions and isinstance(body.axial.shape, Sections):
        body = replace(body, axial=body.axial.divided(recipe.regions, body.axial.shape.front_first))
    return Built(body, 1.0)


def from_drawing(drawing: Drawing, recipe: Recipe) -> Built:
    scale = recipe.scaling.factor(drawing.length, drawing.bar)
    body = sliced(drawing, scale, recipe.tissue, recipe.regions, recipe.leg, recipe.count, recipe.front_first)
    return Built(body, scale, None if drawing.ilium is None else area(drawing.ilium) * scale**2 * CM2_PER_M2)


def from_meshes(axial: Mesh, leg: Mesh | None, recipe: Recipe) -> Built:
    """Build a body from its axial mesh and its leg's, both of which have been through `closed`."""
    length, width, _ = np.ptp(axial.vertices, axis=0).tolist()
    if width > length and (recipe.regions or recipe.scaling.length):
        message = "the mesh is longer in y than in x, but its length and its regions are measured along x"
        warnings.warn(message, CondyleWarning, stacklevel=2)
    scale = recipe.scaling.factor(length)
    metres = np.diag([scale, scale, scale, 1])
    part = Part("the body", axial.transformed(metres), (recipe.tissue,)).divided(recipe.regions, recipe.front_first)
    return Built(Body(part, Part("the leg", leg.transformed(metres), (recipe.leg.tissue,)) if leg else None), scale)
