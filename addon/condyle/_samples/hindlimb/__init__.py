"""A generated hindlimb, from pelvis to claw. It is no scan, and no evidence about any animal."""
