"""Checking scans, rigging them and reviewing the rigs."""
