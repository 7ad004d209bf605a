"""What a joint has besides its two bones: the other bones of its segments, and its soft tissue."""
