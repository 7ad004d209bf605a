"""Parsed arguments as those of a Python function."""

import argparse
from typing import Any


def options_of(args: argparse.Namespace) -> dict[str, Any]:
    """For a command whose function takes an argument of the same name for each of its own."""
    return {name: value for name, value in vars(args).items() if name not in ("run", "json")}
