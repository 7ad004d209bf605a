"""A joint in the scene: what is stored of it, its armature, its pose, its live score and its overlay."""
