"""The scene's body, kept up to date: once built, it is weighed and drawn again after every edit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

from ..._api.bodies import describe
from ..._body.agility import sensitivity
from ..._body.body import Body
from ..._errors import CondyleError, collecting, warn
from ..host import events, fields, file_state
from . import lofts, sources
from .settings import NEWER, VERSION, CondyleBody

# In seconds. Edits that come faster than this are weighed together.
_DELAY = 0.05


@dataclass(frozen=True, eq=False)
class BodyState:
    """`found` is what `condyle.mass` gives; without it, `error` says why. `no_ranges` says why it lacks ranges."""

    body: Body | None = None
    found: dict[str, Any] | None = None
    error: str = ""
    warned: Sequence[str] = ()
    no_ranges: str = ""


@dataclass
class _Bodies(file_state.Part):
    """By the scene's session_uid: its last state, and the `_signature` that this was found for."""

    states: dict[int, BodyState] = field(default_factory=dict)
    signatures: dict[int, tuple[Any, ...]] = field(default_factory=dict)

    def changed(self) -> None:
        if not bpy.app.background and bpy.context.scene and _is_stale(bpy.context.scene):
            file_state.start_timer(refresh, _DELAY)

    opened = changed


def state_of(scene: Any) -> BodyState | None:
    """For panels, which may not change data. None until the body has been built."""
    _Bodies.current().changed()
    return _Bodies.current().states.get(scene.session_uid) if CondyleBody.of(scene).version else None


def build(context: Any) -> BodyState:
    """Weigh the body afresh, draw it, and follow its edits from now on."""
    settings = CondyleBody.of(context.scene).checked()
    file_state.changes().invalidate()
    state, metres = _weigh(settings, context.evaluated_depsgraph_get())
    if state.found:
        settings.version = VERSION
        lofts.create(settings)
    _keep(settings, state, metres)
    if state.error:
        raise CondyleError(state.error)
    for message in state.warned:
        warn(message)
    return state


def refresh() -> float | None:
    """The timer: brings the body of the scene in view up to date."""
    if bpy.app.is_job_running("RENDER"):
        return 1.0
    scene: Any = bpy.context.scene
    if scene and CondyleBody.of(scene).version:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        if _is_stale(scene) and CondyleBody.of(scene).version > VERSION:
            _remember(scene, BodyState(error=NEWER))
        elif _is_stale(scene):
            _keep(CondyleBody.of(scene), *_weigh(CondyleBody.of(scene), depsgraph))
    return None


def _weigh(settings: CondyleBody, depsgraph: Any) -> tuple[BodyState, float]:
    with collecting() as warned:
        try:
            built, metres = sources.build(settings, depsgraph)
            method = settings.method if settings.method in built.body.methods else "exact"
            found = describe(built, method, None, *sources.muscle(settings), None)
        except CondyleError as error:
            return BodyState(error=str(error)), 1.0
    areas = found["agility"]["ilium_area_cm2"], found["agility"]["caudofemoralis_area_cm2"]
    try:
        ranges = sensitivity(built.body.weigh(method), *areas, fields.from_float32(settings.ribcage) / 100)
    except CondyleError as error:
        return BodyState(built.body, found, warned=warned, no_ranges=str(error)), metres
    return BodyState(built.body, found | {"sensitivity": ranges}, warned=warned), metres


def _remember(scene: Any, state: BodyState) -> None:
    bodies = _Bodies.current()
    bodies.states[scene.session_uid], bodies.signatures[scene.session_uid] = state, _signature(scene)


def _keep(settings: CondyleBody, state: BodyState, metres: float) -> None:
    _remember(settings.id_data, state)
    if state.body and state.found:
        turning = (settings.stance == "one_leg" and state.found["one_leg"]) or state.found
        midline = state.found["centre_of_mass"][1]
        lofts.show(settings, state.body, midline, np.array(turning["centre_of_mass"]), metres)
    else:
        lofts.clear(settings)
    events.redraw()


def _inputs(settings: CondyleBody) -> list[Any]:
    shapes = {"curves": (settings.lateral, settings.dorsal, settings.leg), "mesh": (settings.mesh, settings.leg_mesh)}
    return [
        obj
        for obj in (*shapes.get(settings.source, ()), settings.bar, settings.ilium, *sources.air_spaces(settings))
        if obj
    ]


def _signature(scene: Any) -> tuple[Any, ...]:
    """Differs whenever a setting or one of the body's objects may have changed."""
    settings, changes = CondyleBody.of(scene), file_state.changes()
    objects = [(o.session_uid, changes.of(o), o.hide_viewport, o.name in scene.objects) for o in _inputs(settings)]
    return sources.unit_of(scene), changes.of(scene), len(settings.regions), *objects


def _is_stale(scene: Any) -> bool:
    return bool(CondyleBody.of(scene).version) and _Bodies.current().signatures.get(scene.session_uid) != _signature(
        scene
    )
