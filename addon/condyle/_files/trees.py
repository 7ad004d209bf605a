"""Reading Newick and Nexus trees, and writing Newick."""

import re
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import CondyleError, CondyleWarning, naming
from .._limits import MAX_FILE_TIPS, MAX_LEVELS, MAX_TREE_BYTES
from .._phylo.taxa import indices
from .._phylo.tree import Tree
from .atomic import write_bytes
from .inputs import decoded, read_bytes
from .nexus import Written, commands, nexus_trees, tidied, unquoted


def read_tree(path: Path, number: int | None = None) -> Tree:
    """Read the file's first tree, or the one at `number`, counted from 1."""
    if (found := decoded(read_bytes(path, MAX_TREE_BYTES, "a tree"))) is None:
        raise CondyleError(f"{path} is not a Newick or Nexus tree: it is not text")
    text = found[0].strip()
    if not text:
        raise CondyleError(f"{path} is empty")
    schema, trees = _written(path, text)
    if not trees:
        raise CondyleError(f"{path} holds no tree")
    if number is None and len(trees) > 1:
        warnings.warn(f"{path} holds {len(trees)} trees; the first is used", CondyleWarning, stacklevel=2)
    if number is not None and not 1 <= number <= len(trees):
        raise CondyleError(f"{path} has no tree number {number}: it holds {len(trees)}")
    newick, names = trees[(number or 1) - 1]
    chosen = _parse(path, schema, newick)
    if chosen.is_rooted is False:
        warnings.warn(f"{path} marks its tree as unrooted; it is taken as rooted where written", CondyleWarning, 2)
    nodes = list(chosen.preorder_node_iter())
    index = {id(node): place for place, node in enumerate(nodes)}
    labels = ((node, node.label or "") for node in nodes)
    tree = Tree(
        np.array([index.get(id(node.parent_node), -1) for node in nodes]),
        np.array([np.nan if node.edge.length is None else node.edge.length for node in nodes]),
        tuple(label if node.num_child_nodes() else names.get(label.lower(), label) for node, label in labels),
    )
    indices(tree.names, str(path))
    return tree


def write_tree(path: Path, tree: Tree) -> None:
    """Write a tree as Newick. DendroPy's writer recurses, and would fail on a deep tree."""
    parts: list[str] = []
    tips, unclosed = set(tree.tips.tolist()), [-1]

    def close_to(parent: int) -> None:
        while unclosed[-1] != parent:
            parts.append(")" + _node_text(tree, unclosed.pop()))

    for node, parent in enumerate(tree.parents.tolist()):
        close_to(parent)
        parts.append("" if node == parent + 1 else ",")
        if node in tips:
            parts.append(_node_text(tree, node))
        else:
            parts.append("(")
            unclosed.append(node)
    close_to(-1)
    write_bytes(path, ("".join(parts) + ";\n").encode())


def _node_text(tree: Tree, node: int) -> str:
    label, length = tree.labels[node], float(tree.lengths[node])
    if re.search(r"[^\w.-]", label):
        label = "'" + label.replace("'", "''") + "'"
    return label if np.isnan(length) else f"{label}:{length!r}"


def _written(path: Path, text: str) -> tuple[str, list[Written]]:
    """Return the file's format and its trees."""
    text = tidied(text.replace("\r\n", "\n").replace("\r", "\n"))
    bare = unquoted(text)
    if bare[:6].upper() != "#NEXUS" and not bare.startswith("("):
        raise CondyleError(f"{path} is not a Newick or Nexus tree: it starts with neither ( nor #NEXUS")
    if bare.count(",") >= MAX_FILE_TIPS:
        raise CondyleError(f"the trees in {path} have more than the limit of {MAX_FILE_TIPS:,} tips; keep fewer trees")
    if (levels := _levels(bare)) > MAX_LEVELS:
        raise CondyleError(f"{path} is nested {levels:,} levels deep, and the limit is {MAX_LEVELS:,}")
    schema = "Newick" if bare.startswith("(") else "Nexus"
    with naming(f"{path} cannot be read as {schema}"):
        trees = list(nexus_trees(text)) if schema == "Nexus" else [Written(each, {}) for each in commands(text)]
        for bare in (unquoted(tree.newick) for tree in trees):
            if bare.count("(") != bare.count(")") or "(" not in bare:
                raise CondyleError(f"a tree is cut off or damaged: it has {bare.count('(')} ( and {bare.count(')')} )")
    return schema, trees


def _levels(bare: str) -> int:
    marks = np.frombuffer(re.sub("[^()]+", "", bare).encode(), dtype=np.uint8)
    return int(np.cumsum(np.where(marks == ord("("), np.int8(1), np.int8(-1)), dtype=np.int32).max(initial=0))


def _parse(path: Path, schema: str, newick: str) -> Any:
    import dendropy

    levels = _levels(unquoted(newick))
    limit = sys.getrecursionlimit()
    # DendroPy's reader recurses once a level, in Python frames, which do not use the C stack.
    sys.setrecursionlimit(limit + 2 * levels)
    try:
        # Plain labels let a repeated name reach our own message.
        options = {"preserve_underscores": True, "suppress_leaf_node_taxa": True}
        return dendropy.Tree.get(data=newick + ";", schema="newick", **options)
    except MemoryError:
        raise
    except Exception as error:  # DendroPy raises whatever its parsing trips over
        cause = str(getattr(error, "message", error)).split("\n")[0][:200]
        raise CondyleError(f"{path} cannot be read as {schema}: {cause}") from error
    finally:
        sys.setrecursionlimit(limit)
