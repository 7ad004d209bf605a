"""Sweeps and searches from the panel."""
