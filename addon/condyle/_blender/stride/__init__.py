"""Checking and refining an animated foot."""
