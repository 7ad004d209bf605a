"""Two traits of a tree's tips, compared."""

from dataclasses import dataclass

from .ancova import Ancova
from .regression import Regression
from .tree import Tree


@dataclass(frozen=True, eq=False)
class Comparison:
    """A regression of one column of a table on another, with the tests among its groups.

    `taxa` are the table's spellings in the order of the tree's tips. `columns` are x and y, each with whether its
    logarithm was taken. `band_df` is the degrees of freedom of the bands' t.
    """

    tree: Tree
    taxa: list[str]
    columns: list[tuple[str, bool]]
    line: Regression
    groups: Ancova | None
    band_df: int
