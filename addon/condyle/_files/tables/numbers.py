"""Numbers as people write them: decimal commas, grouped thousands, typographic signs and units."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(("", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?", "-nan(ind)", "-1.#ind"))
_SIGNS = str.maketrans(
    dict.fromkeys("−–—\u2010\u2011\u2012", "-") | {"’": "'", "º": "°"} | dict.fromkeys("\u200b\u200e\u200f")
)
_NUMBER = re.compile(r"'?([-+]?) ?([.,]?[0-9][0-9.,' ]*?)(e[-+]?[0-9]+)?(?: ?([a-zμ°%][^ ]*))?")
_GROUPED = r"[1-9][0-9]{0,2}(?:%s[0-9]{3})+"
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


class UnclearNumber(ValueError):
    """A number such as 1,234 in a table that does not show which mark is its decimal one."""


def plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell.translate(_SIGNS)).strip().casefold()


def is_number(cell: str) -> bool:
    match = _NUMBER.fullmatch(plain(cell))
    return bool(match and not match[4] and (_with_point(match[2], ".", ",") or _with_point(match[2], ",", ".")))


def decimal_marks(columns: Iterable[str]) -> set[str]:
    """Return the marks that some cell can only be using as its decimal mark. A column is its cells, one a line."""
    found = set()
    for column in columns:
        for mark, other in (".,", ",."):
            if mark not in found and (mark in column or other in column):
                m, o = re.escape(mark), re.escape(other)
                fraction = rf"(?:0?|[0-9]{{4,}}){m}[0-9]+|[0-9]+{m}(?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+(?=[eE]))"
                grouped = _GROUPED % f"[{o} '\u00a0\u202f]" + rf"{m}[0-9]+|[1-9][0-9]{{0,2}}(?:{o}[0-9]{{3}}){{2,}}"
                if re.search(rf"^[-+−–]?(?:{fraction}|{grouped})(?:[eE][-+]?[0-9]+)?°?$", column, re.MULTILINE):
                    found.add(mark)
    return found


def parse_number(cell: str, decimal: str | None) -> tuple[float, str]:
    """Return a cell's value and any unit after it. Without the `decimal` mark, 1,234 raises UnclearNumber."""
    text = plain(cell)
    if text in MISSING:
        return float("nan"), ""
    match = _NUMBER.fullmatch(text) if len(text) < 400 else None
    if not match:
        raise ValueError(cell)
    sign, digits, exponent, unit = match.groups("")
    if _EITHER.fullmatch(digits) and not exponent:
        if decimal is None:
            raise UnclearNumber(cell)
        digits = digits.replace(decimal, ".") if decimal in digits else re.sub("[.,]", "", digits)
    else:
        digits = _with_point(digits, ".", "" if exponent else ",") or _with_point(digits, ",", ".")
    return float(sign + digits + exponent if digits else "x"), unit


def _with_point(digits: str, decimal: str, group: str) -> str:
    """Return the digits as Python writes them, or "" if they do not fit these decimal and thousands marks."""
    whole, _, fraction = digits.partition(decimal)
    if not re.fullmatch("[0-9]*", fraction) or not re.fullmatch("[0-9]*|" + _GROUPED % f"[{group} ']", whole):
        return ""
    return f"{re.sub('[^0-9]', '', whole)}.{fraction}"
