"""The commands that make what goes into a paper or a data repository."""

from ...arguments import Commands
from . import archives, pictures


def add(commands: Commands) -> None:
    pictures.add(commands)
    archives.add(commands)
