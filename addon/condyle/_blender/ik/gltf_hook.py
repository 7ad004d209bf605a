"""Keeps Condyle's helpers out of File > Export > glTF, which asks every enabled add-on for a class of this name."""

from typing import Any

import bpy

from ..._samples.foot import NOTICE
from ..joint import handles
from . import ik_rigs


class glTF2ExportUserExtension:
    def gather_tree_filter_tag_hook(self, tree: Any, _settings: Any) -> None:
        """A helper that something of the user's hangs from stays, as it carries that thing's motion."""
        for node in tree.nodes.values():
            obj = node.blender_object
            if isinstance(obj, bpy.types.Object) and all(map(_is_helper, (obj, *obj.children_recursive))):
                node.keep_tag = False


def _is_helper(obj: Any) -> bool:
    return ik_rigs.is_ours(obj) or handles.MARK in obj or (obj.type == "FONT" and obj.data.body == NOTICE)
