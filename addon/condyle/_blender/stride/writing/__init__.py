"""Writing a repair into the scene: as a layer over the rig, or as a new action."""
