"""Soft tissue, as both engines test it."""
