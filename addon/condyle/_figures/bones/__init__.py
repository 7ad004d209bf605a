"""Pictures of the bones themselves: a pose, the patches face-on, and gap maps. They need no Blender."""
