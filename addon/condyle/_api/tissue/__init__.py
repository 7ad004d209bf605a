"""Soft tissue, for buttons, commands and scripts."""
