"""Checks a foot's animation, and mends it by the least change."""
