"""The inverse kinematic rig of a foot, and the sample foot that uses it."""
