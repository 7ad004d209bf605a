"""The scene's body, kept up to date: once built, it is weighed and drawn again after every edit."""

import warnings
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

from ..._api.bodies import describe
from ..._body.agility import sensitivity
from ..._body.body import Body
from ..._errors import CondyleError, CondyleWarning
from ..host import events, fields, meshes
from . import lofts, sources
from . import settings as body_settings

# In seconds. Edits that come faster than this are weighed together.
_DELAY = 0.05


@dataclass(frozen=True, eq=False)
class State:
    """`found` is what `condyle.mass` gives; without it, `error` says why. `no_ranges` says why it lacks ranges."""

    body: Body | None = None
    found: dict[str, Any] | None = None
    error: str = ""
    doubts: tuple[str, ...] = ()
    no_ranges: str = ""


# By the scene's session_uid: its last state, and the `_signature` that this was found for, until an edit drops it.
_states: dict[int, State] = {}
_signatures: dict[int, tuple[Any, ...]] = {}


def state_of(scene: Any) -> State | None:
    """For panels, which may not change data. None until the body has been built."""
    _check(scene)
    return _states.get(scene.session_uid) if scene.condyle_body.version else None


def build(context: Any) -> State:
    """Weigh the body afresh, draw it, and follow its edits from now on."""
    settings = body_settings.of(context.scene)
    meshes.doubt()
    state, metres = _weigh(settings, context.evaluated_depsgraph_get())
    if state.found:
        settings.version = body_settings.VERSION
        lofts.create(settings)
    _keep(settings, state, metres)
    if state.error:
        raise CondyleError(state.error)
    for doubt in state.doubts:
        warnings.warn(doubt, CondyleWarning, stacklevel=2)
    return state


def refresh() -> float | None:
    """The timer: brings the body of the scene in view up to date."""
    if bpy.app.is_job_running("RENDER"):
        return 1.0
    scene: Any = bpy.context.scene
    if scene and scene.condyle_body.version:
        depsgraph = bpy.context.evaluated_depsgraph_get()
        if _is_stale(scene) and scene.condyle_body.version > body_settings.VERSION:
            _states[scene.session_uid], _signatures[scene.session_uid] = (
                State(error=body_settings.NEWER),
                _signature(scene),
            )
        elif _is_stale(scene):
            _keep(scene.condyle_body, *_weigh(scene.condyle_body, depsgraph))
    return None


def outdate(scene: Any) -> None:
    _signatures.pop(scene.session_uid, None)
    _check(scene)


def _weigh(settings: Any, depsgraph: Any) -> tuple[State, float]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CondyleWarning)
        try:
            built, metres = sources.build(settings, depsgraph)
            method = settings.method if settings.method in built.body.methods else "exact"
            found = describe(built, method, None, *sources.muscle(settings), None)
        except CondyleError as error:
            return State(error=str(error)), 1.0
    doubts = tuple(dict.fromkeys(str(each.message) for each in caught if each.category is CondyleWarning))
    areas = found["agility"]["ilium_area_cm2"], found["agility"]["caudofemoralis_area_cm2"]
    try:
        ranges = sensitivity(built.body.weigh(method), *areas, fields.typed(settings.ribcage) / 100)
    except CondyleError as error:
        return State(built.body, found, doubts=doubts, no_ranges=str(error)), metres
    return State(built.body, found | {"sensitivity": ranges}, doubts=doubts), metres


def _keep(settings: Any, state: State, metres: float) -> None:
    scene = settings.id_data
    _states[scene.session_uid], _signatures[scene.session_uid] = state, _signature(scene)
    if state.body and state.found:
        turning = (settings.stance == "one_leg" and state.found["one_leg"]) or state.found
        midline = state.found["centre_of_mass"][1]
        lofts.show(settings, state.body, midline, np.array(turning["centre_of_mass"]), metres)
    else:
        lofts.clear(settings)
    events.redraw()


def _inputs(settings: Any) -> list[Any]:
    shapes = {"curves": (settings.lateral, settings.dorsal, settings.leg), "mesh": (settings.mesh, settings.leg_mesh)}
    return [
        obj
        for obj in (*shapes.get(settings.source, ()), settings.bar, settings.ilium, *sources.air_spaces(settings))
        if obj
    ]


def _signature(scene: Any) -> tuple[Any, ...]:
    """What can change a body without a setting's callback or an update of one of its objects."""
    objects = [(obj.session_uid, obj.hide_viewport, obj.name in scene.objects) for obj in _inputs(scene.condyle_body)]
    return sources.unit_of(scene), len(scene.condyle_body.regions), *objects


def _is_stale(scene: Any) -> bool:
    return bool(scene.condyle_body.version) and _signatures.get(scene.session_uid) != _signature(scene)


def _check(scene: Any) -> None:
    if _is_stale(scene):
        events.start(refresh, _DELAY)


def _note_changes(scene: Any, depsgraph: Any = None) -> None:
    if depsgraph is None or depsgraph.mode != "VIEWPORT" or not scene.condyle_body.version:
        return
    inputs = {obj.session_uid for obj in _inputs(scene.condyle_body)}
    for update in depsgraph.updates:
        if (update.is_updated_geometry or update.is_updated_transform) and update.id.original.session_uid in inputs:
            _signatures.pop(scene.session_uid, None)
    _check(scene)


def _after_undo(*_: Any) -> None:
    _signatures.clear()
    if bpy.context.scene:
        _check(bpy.context.scene)


def _after_load(*_: Any) -> None:
    _states.clear()
    _after_undo()


HANDLERS = {
    "depsgraph_update_post": _note_changes,
    "frame_change_post": _note_changes,
    "undo_post": _after_undo,
    "redo_post": _after_undo,
    "load_post": _after_load,
}


def register() -> None:
    body_settings.listeners.append(outdate)


def unregister() -> None:
    body_settings.listeners.remove(outdate)
    _states.clear()
    _signatures.clear()
