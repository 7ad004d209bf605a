"""Matching the names in a table to the tips of a tree."""

import difflib
import unicodedata
from collections.abc import Sequence

from .._errors import CondyleError

_MOST_LISTED = 8


def key(name: str) -> str:
    """Newick writes a space as an underscore, and systems compose accents differently."""
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").split())


def listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def indices(names: Sequence[str], where: str) -> dict[str, int]:
    """The index of each name's key. Blank and repeated names are refused."""
    found: dict[str, int] = {}
    for index, name in enumerate(names):
        if not key(name):
            raise CondyleError(f"{where} has a taxon without a name (number {index + 1})")
        if found.setdefault(key(name), index) != index:
            raise CondyleError(f"{where} has {name} twice; give each specimen a name and a tip of its own")
    return found


def mismatch(tips: Sequence[str], rows: Sequence[str], table: str) -> str:
    """Names the taxa that only one side has, or is empty when there are none."""
    in_tree, in_table = indices(tips, "the tree"), indices(rows, table)
    no_tip = [name for name in rows if key(name) not in in_tree]
    no_row = [name for name in tips if key(name) not in in_table]
    faults = []
    if no_tip:
        hinted = [_with_hint(name, no_row) for name in no_tip[:_MOST_LISTED]] + no_tip[_MOST_LISTED:]
        faults.append(f"in {table} but not in the tree: {listed(hinted)}")
    if no_row:
        faults.append(f"in the tree but not in {table}: {listed(no_row)}")
    return "; ".join(faults)


def _with_hint(name: str, spare: Sequence[str]) -> str:
    spellings = {key(other).casefold(): other for other in spare}
    near = difflib.get_close_matches(key(name).casefold(), spellings, n=1, cutoff=0.85)
    return f"{name} (is it {spellings[near[0]]}?)" if near else name
