"""The rotations of a sweep: its plan, and the second pass at 1°."""
