"""The one tracker of change in the open file."""

from typing import Any


class Changes:
    """Numbers every change that Blender tells of, so that a cache can tell whether it is out of date.

    `count` rises at any change, a new frame included. `edits` rises at all but a new frame.
    """

    def __init__(self) -> None:
        self.count = self.edits = self._everything = 0
        # By session_uid, which outlives undo and renaming: the last change of a shape, and of a shape or a transform.
        self._reshaped: dict[int, int] = {}
        self._changed: dict[int, int] = {}

    def note(self, depsgraph: Any, *, edit: bool) -> None:
        self.count += 1
        self.edits += edit
        for update in depsgraph.updates:
            if update.id.id_type == "OBJECT" and (update.is_updated_geometry or update.is_updated_transform):
                uid = update.id.original.session_uid
                self._changed[uid] = self.count
                if update.is_updated_geometry:
                    self._reshaped[uid] = self.count
            elif edit and update.id.id_type == "MESH":
                self._reshaped[update.id.original.session_uid] = self.count

    def invalidate(self, block: Any = None) -> None:
        """Count a datablock as changed, or every one, where Blender would not tell."""
        self.count += 1
        self.edits += 1
        if block is None:
            self._everything = self.count
        else:
            self._reshaped[block.session_uid] = self._changed[block.session_uid] = self.count
            if data := getattr(block, "data", None):
                self._reshaped[data.session_uid] = self.count

    def of_shape(self, obj: Any) -> int:
        """A number that differs whenever an object's geometry, or a mesh's own data, may have changed."""
        return max(self._reshaped.get(obj.session_uid, 0), self._everything)

    def of(self, block: Any) -> int:
        """A number that differs whenever a datablock's geometry or transform may have changed."""
        return max(self._changed.get(block.session_uid, 0), self._everything)
