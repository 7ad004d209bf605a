"""Each joint's cautions. They are stored with it, and worked out again in the background once it has changed."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from typing import Any

import bpy

from ..._api.rigging.reviews import review
from ..._errors import CondyleError, warn
from ..._joints.joint import Joint
from ..._rigging.cautions import Caution
from ..._rigging.review import NO_PROOF, Review
from ..host import base, file_state, tasks, widgets
from ..joint import display, joints, live, records, ui
from ..joint.properties import CondyleJoint
from . import fitting

_REVIEWING = "Reviewing the rig"
# Seconds for which a changed joint must rest before it is reviewed.
_REST = 1.5


@dataclass(frozen=True)
class StoredReview:
    """`of` names the joint as it was when it was reviewed. Each caution is its kind and its message."""

    of: str
    best_raw: float | None
    cautions: list[list[str]]


@dataclass
class _Reviews(file_state.Part):
    """The joint that was last seen to need a review, and the last that was sent for one."""

    wanted: str = ""
    sent: str = ""


def stored(record: CondyleJoint) -> StoredReview | None:
    return records.decoded(record.review, StoredReview, "review")


def store(record: CondyleJoint, joint: Joint, best_raw: float | None, cautions: Sequence[Caution]) -> None:
    record.review = records.encoded(StoredReview(_key(joint), best_raw, [list(astuple(each)) for each in cautions]))


def start(record: CondyleJoint) -> None:
    joint, uid = joints.joint_of(record), record.id_data.session_uid

    def finish(found: Review) -> None:
        if same := records.by_uid(uid):
            store(same, joint, found.best_raw, found.cautions)

    _Reviews.current().sent = _key(joint)
    tasks.start(fitting.PANEL, _REVIEWING, partial(review, joint), finish)


def _key(joint: Joint) -> str:
    facts = joint.fingerprint, joint.kind, joint.side, joint.rigging and joint.rigging.table()
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:16]


def _start_soon(key: str) -> None:
    state = _Reviews.current()
    if key != state.wanted:
        state.wanted = key
        file_state.stop_timer(_start_active)
    if key != state.sent:
        file_state.start_timer(_start_active, _REST)


def _start_active() -> float | None:
    context: Any = bpy.context
    if any(window.modal_operators for window in context.window_manager.windows):
        return _REST
    with suppress(CondyleError):
        record = records.required(context.scene)
        if not (display.is_edited(record) or tasks.is_running(fitting.sizing(record))):
            start(record)
    return None


class CONDYLE_OT_review_joint(ui.JointOperator):
    """Look for what is wrong with the rig, by its shapes and by a quick search"""

    bl_idname, bl_label = "condyle.review_joint", "Review"

    def run(self, context: Any) -> None:
        start(record := records.required(context.scene))
        if bpy.app.background and (found := stored(record)):
            for _, message in found.cautions:
                warn(message)


class CONDYLE_PT_cautions(ui.JointPanel):
    bl_label, bl_order = "Cautions", base.CAUTIONS

    @classmethod
    def poll(cls, context: Any) -> bool:
        """A generated sample has no such panel, until it is marked anew."""
        record = records.active(context.scene)
        return bool(record and record.prism and (record.rigging or "about" not in record.id_data))

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        key, found = _key(live.shown(record).joint), stored(record)
        current = found is not None and found.of == key
        if not current:
            _start_soon(key)
        # One row whatever the state, so that the panels below move only when there is a caution to show.
        row, listed = layout.row(), tasks.listed(fitting.PANEL)
        if pending := [task for task in listed if task.pending]:
            row.label(text=f"{pending[0].label}…", icon="TIME", translate=False)
        elif found and current:
            best = "" if found.best_raw is None else f"; best raw {found.best_raw:.2f} of 5"
            row.label(text=f"{len(found.cautions) or 'None'} found{best}")
        else:
            row.operator("condyle.review_joint", icon="VIEWZOOM")
        column = layout.column()
        # Those of the joint as it was stay on show, dimmed, until a review finds them mended.
        column.active = current
        for _, message in found.cautions if found else ():
            widgets.wrapped(column, context, widgets.sentence(message), icon="ERROR")
        if not (found and found.cautions):
            widgets.wrapped(column, context, NO_PROOF)
        widgets.tasks(layout, context, [task for task in listed if task.message])
