"""Blender itself, with nothing about joints: the file's state, tasks, meshes, keys, modes and widgets."""
