"""Tables of poses, and recordings of motion."""
