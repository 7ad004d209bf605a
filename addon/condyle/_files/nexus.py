"""The trees in a Nexus file. Programs agree on little else in one, so all other blocks and commands are skipped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .._errors import CondyleError

# A quote opens only at the start of a word: O'Neil has an apostrophe.
_QUOTED = r"(?<![^\s(),=:;\]])'(?:[^']++|'')*+'"
_MARKED = re.compile(rf"""{_QUOTED}|(?<![^\s(),=:;\]])"([^"\n]*)"|\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]""")
_COMMAND = re.compile(rf"(?:{_QUOTED}|[^;']++|')++")
_WORD = re.compile(rf"{_QUOTED}|,|[^\s,]+")
_TREE_NAME = re.compile(rf"(?:{_QUOTED}|[^=(\[])*+=?")


class Written(NamedTuple):
    """A tree as Newick, and the names that its tips' labels stand for, by those labels in lower case."""

    newick: str
    names: dict[str, str]


def tidied(text: str) -> str:
    """Return Newick or Nexus without comments, but for the mark of an unrooted tree, and with single quotes only."""

    def tidy(match: re.Match[str]) -> str:
        if match[1] is not None:
            return "'" + match[1].replace("'", "''") + "'"
        return match[0] if match[0][0] == "'" or match[0].upper() == "[&U]" else ""

    return _MARKED.sub(tidy, text).strip()


def unquoted(text: str) -> str:
    """Return tidied text without its quoted labels."""
    return re.sub(_QUOTED, "", text).replace("[&U]", "").replace("[&u]", "").strip()


def commands(text: str) -> Iterator[str]:
    return filter(None, (match[0].strip() for match in _COMMAND.finditer(text)))


def nexus_trees(text: str) -> Iterator[Written]:
    """Yield the trees of tidied text."""
    block, taxa, names = "", dict[str, str](), dict[str, str]()
    for command in commands(text[len("#NEXUS") :]):
        keyword = re.split(r"\W", command[:20], maxsplit=1)[0].lower()
        rest = command[len(keyword) :]
        if keyword in ("begin", "end", "endblock"):
            block, names = rest.strip().lower(), taxa
        elif keyword == "taxlabels":
            labels = _words(rest)
            taxa = {str(number): label for number, label in enumerate(labels, 1)}
            taxa |= {label.lower(): label for label in labels}
        elif (block, keyword) == ("trees", "translate"):
            written = _words(rest)
            words = [word for word in written if word != ","]
            if len(words) % 2 or not set(written[2::3]) <= {","}:
                raise CondyleError("its Translate table is not pairs of a number and a name; quote names with spaces")
            names = taxa | {key.lower(): name for key, name in zip(words[::2], words[1::2], strict=True)}
        elif block == "trees" and keyword in ("tree", "utree"):
            yield Written("[&U]" * (keyword == "utree") + _TREE_NAME.sub("", rest, count=1), names)


def _words(text: str) -> list[str]:
    return [word[1:-1].replace("''", "'") if word[0] == word[-1] == "'" else word for word in _WORD.findall(text)]
