"""What the panels and operators of a joint share."""

from typing import Any

from ..._errors import CondyleError
from ..host import base, fields, widgets
from . import records
from .properties import ROLE_ITEMS, CondyleJoint


class JointPanel(base.Panel):
    """Shown while there is an active joint. A CondyleError in `draw_joint` becomes a line of the panel."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return records.active(context.scene) is not None

    def draw_panel(self, context: Any, layout: Any) -> None:
        try:
            self.draw_joint(context, layout, records.required(context.scene))
        except CondyleError as error:
            widgets.wrapped(layout, context, widgets.sentence(error), icon="INFO")

    def draw_joint(self, context: Any, layout: Any, record: CondyleJoint) -> None:
        raise NotImplementedError


class JointOperator(base.Operator):
    """Acts on the active joint."""

    @classmethod
    def obstacle(cls, context: Any) -> str | None:
        return None if records.active(context.scene) else "Add a joint or load a sample first"


def role_property() -> str:
    return fields.choice("Bone", items=ROLE_ITEMS)
