"""The units that a table may state, and the factors between them."""

import math
import re
import unicodedata

_LENGTHS = {"um": 1e-6, "mm": 1e-3, "cm": 1e-2, "dm": 0.1, "m": 1.0, "in": 0.0254, "ft": 0.3048}
_MASSES = {"g": 1e-3, "kg": 1.0, "t": 1e3, "lb": 0.45359237}
_KINDS: tuple[dict[str, float], ...] = (
    _LENGTHS,
    _MASSES,
    {f"{name}2": size**2 for name, size in _LENGTHS.items()},
    {f"{name}3": size**3 for name, size in _LENGTHS.items()} | {"l": 1e-3, "ml": 1e-6},
    {"kg/m3": 1.0, "g/l": 1.0, "g/cm3": 1e3, "g/ml": 1e3, "kg/l": 1e3},
    {"kgm2": 1.0, "kgcm2": 1e-4, "gcm2": 1e-7},
    {"deg": 1.0, "rad": 180 / math.pi},
    {"ka": 1e-3, "ma": 1.0, "ga": 1e3},
    {"ms": 1e-3, "s": 1.0},
)
_PREFIXES = {"": "m", "deci": "dm", "centi": "cm", "milli": "mm", "micro": "um"}
_SPELLINGS = {
    **{prefix + word: name for prefix, name in _PREFIXES.items() for word in ("metre", "meter")},
    **dict.fromkeys(("°", "degree", "deg"), "deg"),
    **dict.fromkeys(("radian", "rad"), "rad"),
    **dict.fromkeys(("μm", "micron"), "um"),
    **dict.fromkeys(("inch", "inche"), "in"),
    **dict.fromkeys(("myr", "mya", "my"), "ma"),
    **{"gram": "g", "kilogram": "kg", "tonne": "t", "second": "s", "sec": "s"},
    **dict.fromkeys(("kgm-3", "kgm3"), "kg/m3"),
    **dict.fromkeys(("gcm-3", "gcm3"), "g/cm3"),
}


def canonical(unit: str) -> str:
    """Return a unit's standard spelling: `Degrees` and `°` give `deg`; `cm²` and `cm^2` give `cm2`."""
    plain = unicodedata.normalize("NFKC", unit.replace("º", "°")).casefold().replace("−", "-").removeprefix("in ")
    plain = re.sub(r"[\s^*·._]", "", re.sub(r"[ _]per[ _]", "/", plain))
    return _SPELLINGS.get(plain) or _SPELLINGS.get(plain.removesuffix("s"), plain)


def is_unit(text: str) -> bool:
    name = canonical(text)
    return any(name in kind for kind in _KINDS)


def factor(given: str, wanted: str) -> float | None:
    """Return the factor that turns numbers in `given` into `wanted`, or None if the units do not convert."""
    given, wanted = canonical(given), canonical(wanted)
    if given == wanted:
        return 1.0
    return next((kind[given] / kind[wanted] for kind in _KINDS if given in kind and wanted in kind), None)
