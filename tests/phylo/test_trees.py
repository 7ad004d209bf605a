import sys

import numpy as np
import pytest

from condyle import CondyleError, CondyleWarning
from condyle._files.trees import read_tree, write_tree
from condyle._limits import MAX_LEVELS
from condyle._phylo.dating import dated

NEWICK = "((U._maritimus:1,'Bär, b''s':2,C:0.5)inner:3[a comment (],D:1):9;"
SHARED = [[4, 3, 3, 0], [3, 5, 3, 0], [3, 3, 3.5, 0], [0, 0, 0, 1]]
NEXUS = """#nexus
begin taxa; dimensions ntax=4; taxlabels U._maritimus 'Bär, b''s' C D; end;
begin trees;
  translate 1 U._maritimus, 2 'Bär, b''s', 3 C, 4 D;
  tree one = [&R] ((1:1,2:2,3:5e-1)[&posterior=1]:3,4:1);
end;
"""


@pytest.fixture
def tree_of(tmp_path):
    def read(text, encoding="utf-8", number=None):
        (tmp_path / "tree").write_bytes(text.encode(encoding))
        return read_tree(tmp_path / "tree", number)

    return read


def ladder(levels):
    return "(" * levels + "t0:1" + "".join(f",t{level + 1}:1):1" for level in range(levels)) + ";"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", [NEWICK, NEWICK[:-1], NEXUS, NEXUS.replace("\n", "\r")])
def test_polytomy_with_fossil_tips_in_any_encoding(tree_of, text, encoding):
    tree = tree_of(text, encoding)
    assert tree.names == ["U._maritimus", "Bär, b's", "C", "D"]
    np.testing.assert_array_equal(tree.covariance(), SHARED)


@pytest.mark.parametrize("text", [NEWICK, ladder(2500)], ids=["awkward names", "deep"])
def test_written_tree_reads_back(tree_of, tmp_path, text):
    limit, tree = sys.getrecursionlimit(), tree_of(text)
    write_tree(tmp_path / "out.nwk", tree)
    again = read_tree(tmp_path / "out.nwk")
    assert (again.labels, again.parents.tolist()) == (tree.labels, tree.parents.tolist())
    np.testing.assert_array_equal(again.lengths, tree.lengths)
    assert sys.getrecursionlimit() == limit


def test_depth_limit_is_reached_and_stated(tree_of):
    assert len(tree_of(ladder(MAX_LEVELS)).names) == MAX_LEVELS + 1
    with pytest.raises(CondyleError, match="limit is 10,000"):
        tree_of(ladder(MAX_LEVELS + 1))


def test_one_of_several_trees(tree_of):
    text = "(A:1,B:1);\n(A:2,B:3);"
    with pytest.warns(CondyleWarning, match="2 trees; the first"):
        tree_of(text)
    assert tree_of(text, number=2).covariance().diagonal().tolist() == [2, 3]


def test_pruning_roots_at_the_common_ancestor(tree_of):
    tree = tree_of("(((A:1,B:2):3,(C:1,D:1):2):7,E:1);").keeping(["A", "B", "D"])
    np.testing.assert_array_equal(tree.covariance(), [[4, 3, 0], [3, 5, 0], [0, 0, 3]])


def test_equal_dating_shares_the_branch_above(tree_of):
    tree = dated(tree_of("(((A,B),C),D);"), np.array([100.0, 90, 80, 70]), 6)
    assert tree.lengths[1:].tolist() == [2, 2, 2, 12, 24, 36]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("taxon,x\nA,1", "not a Newick or Nexus"),
        ("((A:1,B:1):1,C:", "cut off"),
        ("((A:1,B:x):1,C:1);", "cannot be read as Newick"),
        ("#NEXUS\nbegin taxa; dimensions ntax=1; taxlabels A; end;", "no tree"),
        ("#NEXUS\nbegin trees; tree a = ((A:1,B", "cannot be read as Nexus"),
        ("((A_b:1,'A b':1):1,C:1);", "A b twice"),
        ("((A:1,:1):1,C:1);", "without a name"),
        ("((A,B),C);", "no branch lengths"),
        ("((A:1,B):1,C:1);", "to B has no length"),
        ("((A:1,B:1):-1,C:1);", "starts with A has a negative length"),
        ("((A:0,B:0):1,C:1);", "singular: A and B"),
        ("((A:1,B:1):1,C:0);", "singular: the path from the root to C"),
    ],
)
def test_bad_tree_names_its_cause(tree_of, text, cause):
    with pytest.raises(CondyleError, match=cause):
        tree_of(text).covariance()
