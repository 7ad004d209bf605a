"""Finds a hinge's articular surfaces from how its two bones mate. docs/rigging.md describes the method."""
