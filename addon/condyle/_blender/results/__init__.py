"""The pose map in the viewport, its figures, and measured motion."""
