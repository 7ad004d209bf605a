"""The joint file: TOML beside its meshes. docs/formats.md describes it."""

import difflib
import os
import re
import tomllib
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from .._arrays import Floats
from .._errors import CondyleError
from .._geometry.mesh import Mesh
from .._joints import rigging
from .._joints.bone import Bone
from .._joints.joint import ONE_PATCH, TWO_PATCHES, Calibration, Joint
from .._joints.prism import Prism
from .._joints.tissue import Gap, Ligament
from .._limits import MAX_JOINT_BYTES, MAX_OTHER_BONES
from .atomic import check_outputs, write_bytes
from .inputs import decoded, read_bytes
from .meshes.mesh_file import read_mesh, write_ply

FORMAT = 1
_ROLES = ("proximal", "distal")
_CHOICES = ("rays_from", "viability", "formula")
_KEYS = {
    "": (
        *("format", "name", "kind", "side", "unit", *_CHOICES, "rays"),
        *(*_ROLES, "translations", "gap", "ligament", "calibration", "rigging"),
    ),
    **dict.fromkeys(_ROLES, ("bone", "other_bones", *TWO_PATCHES, *ONE_PATCH, "frame")),
    "translations": ("x", "y", "z", "steps"),
    "gap": ("least", "most"),
    "ligament": ("name", *_ROLES, "max_length", "wrap"),
    "calibration": ("max_raw", "fingerprint", "provisional", "method"),
    "rigging": rigging.KEYS,
}
_TYPE_NAMES = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false", list: "a list"}
_QUOTED_PATH = re.compile(
    rf"""\b(?:{"|".join(("bone", *TWO_PATCHES, *ONE_PATCH))})[ \t]*=[ \t]*"[^"\n]*"""
    r"""|\bother_bones[ \t]*=[ \t]*\[(?:\s*"[^"\n]*"\s*,?)*"""
)
# An escape that a path may really hold, or else a bare backslash.
_BACKSLASH = re.compile(r"(\\(?:\\|$|u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}))|\\")
# Holds a bare backslash's place while the file is edited. Unicode keeps it for such use.
_STAND_IN = "\ufdd0"


class _Section:
    """One table of the file, whose messages name it."""

    def __init__(self, values: object, name: str = "", where: str = "") -> None:
        self.where = where or (f" in [{name}]" if name else "")
        if not isinstance(values, dict):
            raise CondyleError(f"the [{name}] section is missing")
        self.values = values
        _refuse_unknown(values, _KEYS[name], self.where)

    def get(self, key: str, kind: type, default: object = ...) -> Any:
        if key not in self.values:
            if default is ...:
                raise CondyleError(f"`{key}` is missing{self.where}")
            return default
        value = self.values[key]
        if type(value) is not kind and not (kind is float and type(value) is int):
            raise CondyleError(f"`{key}`{self.where} must be {_TYPE_NAMES[kind]}, not {value!r}")
        return value

    def choice(self, key: str) -> Any:
        return self.get(key, str).strip().lower()

    def numbers(self, key: str, shape: tuple[int, ...]) -> Floats:
        values = np.array(self.get(key, list), dtype=object)
        if values.shape != shape or any(type(value) not in (int, float) for value in values.flat):
            raise CondyleError(f"`{key}`{self.where} must be {' rows of '.join(map(str, shape))} numbers")
        return values.astype(float)


def load_joint(path: str | os.PathLike[str]) -> Joint:
    """Read a joint file with its meshes, and check them. Frames and translations that it leaves out are fitted."""
    path = Path(path)
    document = _parse(_read_text(path)[0], path)
    try:
        joint = _joint(document, path)
        joint.in_frames  # noqa: B018 (unfit geometry is reported now, with the file's name)
    except CondyleError as error:
        raise CondyleError(f"{path}: {error}") from error
    return joint


def save_joint(joint: Joint, path: str | os.PathLike[str]) -> None:
    """Write a joint file, with PLY meshes beside it. A mesh file that holds something else is never replaced."""
    path = Path(path)
    # Saving over the joint file that it came from is an edit. Its meshes, or its .blend file, would be lost.
    edited = [source for source in joint.sources[:1] if not source.suffix.lower().startswith(".blend")]
    check_outputs([path], joint.sources[len(edited) :])
    document: dict[str, Any] = {"format": FORMAT}
    document |= {key: getattr(joint, key) for key in ("name", "kind", "side", "unit", *_CHOICES)}
    if joint.rays is not None:
        document["rays"] = joint.rays
    prefix = "" if path.stem == "joint" else f"{path.stem}_"
    for role, bone in zip(_ROLES, (joint.proximal, joint.distal), strict=True):
        meshes = {"bone": bone.mesh, **bone.patches}
        document[role] = {key: _store(mesh, path.parent, f"{prefix}{role}_{key}") for key, mesh in meshes.items()}
        if bone.others:
            stems = (f"{prefix}{role}_other_{number}" for number in count(1))
            document[role]["other_bones"] = [_store(mesh, path.parent, next(stems)) for mesh in bone.others]
        document[role]["frame"] = tomlkit.item(bone.frame.tolist()).multiline(True)
    document["translations"] = {key: getattr(joint.prism, key) for key in _KEYS["translations"]}
    if gap := {key: value for key, value in vars(joint.gap).items() if value}:
        document["gap"] = gap
    if joint.ligaments:
        document["ligament"] = [vars(each) for each in joint.ligaments]
    if joint.rigging:
        document["rigging"] = joint.rigging.table()
    if joint.calibration:
        document["calibration"] = _calibration_table(joint.calibration)
    write_bytes(path, tomlkit.dumps(document).encode())


def named_files(path: Path) -> list[str]:
    """The meshes that a joint file names, as it spells them. None of them is opened."""
    document = _parse(_read_text(path)[0], path)
    values = [value for role in _ROLES for value in _Section(document.get(role), role).values.values()]
    return [each for value in values for each in (value if type(value) is list else [value]) if type(each) is str]


def store_calibration(path: str | os.PathLike[str], calibration: Calibration) -> None:
    """Change the calibration of a joint file. Its other values, its comments and its encoding stay."""
    path = Path(path)
    text, encoding = _read_text(path)
    values = _parse(text, path)
    try:
        _check_format(values)
        document = tomlkit.parse(_as_toml(text, _STAND_IN).replace("\r\n", "\n").removesuffix("\n") + "\n")
    except (CondyleError, tomlkit.exceptions.TOMLKitError) as error:
        raise CondyleError(f"{path}: {error}") from error
    new = _calibration_table(calibration)
    if isinstance(table := document.get("calibration"), dict):
        table.update(new)
        for key in set(_KEYS["calibration"]) - new.keys():
            table.pop(key, None)
    else:
        document["calibration"] = new
    edited = document.as_string().replace(_STAND_IN, "\\")
    write_bytes(path, edited.replace("\n", "\r\n" if "\r\n" in text else "\n").encode(encoding))


def _calibration_table(calibration: Calibration) -> dict[str, Any]:
    return {key: value for key, value in vars(calibration).items() if value}


def _store(mesh: Mesh, folder: Path, stem: str) -> str:
    path = folder / f"{stem}.ply"
    for attempt in count(1):
        if not path.exists():
            write_ply(path, mesh)
            break
        if _holds(path, mesh):
            break
        # The digest ignores order and precision, so two meshes may share it.
        path = folder / f"{stem}_{mesh.digest.hex()[:8]}{f'_{attempt}' * (attempt > 1)}.ply"
    return path.name


def _holds(path: Path, mesh: Mesh) -> bool:
    try:
        stored = read_mesh(path)
    except CondyleError:
        return False
    return np.array_equal(stored.vertices, mesh.vertices) and np.array_equal(stored.faces, mesh.faces)


def _read_text(path: Path) -> tuple[str, str]:
    """Return the file's text and its encoding."""
    if (found := decoded(read_bytes(path, MAX_JOINT_BYTES, "a joint file"))) is None:
        raise CondyleError(f"{path} is not a joint file: it must be TOML text")
    return found


def _as_toml(text: str, backslash: str = "/") -> str:
    """Mend what people type or paste that TOML would refuse or misread."""
    text = re.sub(r"\r(?!\n)", "\n", text)
    # Lines copied from a web page have spaces that do not break.
    text = re.sub(r"""(?m)^[^"'\n]*""", lambda start: start[0].replace("\xa0", " "), text)
    # In quotes, TOML would read the Windows path "scans\\tibia.ply" as holding a tab.
    return _QUOTED_PATH.sub(
        lambda line: re.sub(r'"[^"]*"?', lambda path: _unescaped(path[0], backslash), line[0]), text
    )


def _unescaped(path: str, backslash: str) -> str:
    """Of a path in its quotes. Where backslashes are bare, two at the start name a network's machine."""
    mended = _BACKSLASH.sub(lambda mark: mark[1] or backslash, path)
    return mended.replace('"\\\\', '"' + 2 * backslash, 1) if mended != path else path


def _parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_as_toml(text))
    except (ValueError, RecursionError) as error:
        raise CondyleError(f"{path} is not valid TOML: {error}") from error


def _located(folder: Path, name: str) -> Path:
    """macOS stores an accent apart from its letter, where an editor types the two as one."""
    name = name.replace("\\", "/")
    spellings = [folder / each for each in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))]
    return next(filter(os.path.exists, spellings), spellings[0])


def _refuse_unknown(keys: Collection[str], known: Collection[str], where: str) -> None:
    for key in keys:
        if key not in known:
            close = difflib.get_close_matches(key.lower(), known, 1)
            hint = f"did you mean `{close[0]}`?" if close else f"the keys are {', '.join(known)}"
            raise CondyleError(f"unknown key `{key}`{where}; {hint}")


def _check_format(document: dict[str, Any]) -> None:
    version = document.get("format")
    if type(version) is int and version > FORMAT:
        raise CondyleError(f"format {version} is newer than this Condyle reads (format {FORMAT}); update Condyle")
    if _Section(document).get("format", int) != FORMAT:
        raise CondyleError(f"there is no format {version}; write `format = {FORMAT}`")


def _joint(document: dict[str, Any], path: Path) -> Joint:
    _check_format(document)
    top, translations = _Section(document), _Section(document.get("translations", {}), "translations")
    ranges = {axis: tuple(translations.numbers(axis, (2,))) for axis in "xyz" if axis in translations.values}
    steps = translations.get("steps", int, Prism.steps)
    gap, ligaments = _gap(document.get("gap", {})), _ligaments(document.get("ligament", []))
    sources, bones, frames = [path], {}, {}
    for role in _ROLES:
        section = _Section(document.get(role), role)
        keys = ["bone", *(key for key in (*TWO_PATCHES, *ONE_PATCH) if key in section.values)]
        files = {key: _located(path.parent, section.get(key, str)) for key in keys}
        meshes = {key: _read(file, f"{role} {key}") for key, file in files.items()}
        if "frame" in section.values:
            frames[role] = section.numbers("frame", (4, 4))
        others = _other_bones(section, path.parent)
        more = tuple(_read(file, f"other {role} bone") for file in others)
        bones[role] = Bone(meshes.pop("bone"), meshes, frames.get(role, np.eye(4)), more)
        sources += [*files.values(), *others]
    # With stand-ins for what is left out, so that the rest is checked before anything is fitted to it.
    joint = Joint(
        name=top.get("name", str, path.stem),
        kind=top.choice("kind"),
        side=top.choice("side"),
        unit=top.get("unit", str),
        rays=top.get("rays", int, None),
        proximal=bones["proximal"],
        distal=bones["distal"],
        prism=Prism(**(dict.fromkeys("xyz", (0, 0)) | ranges), steps=steps),
        gap=gap,
        ligaments=ligaments,
        rigging=rigging.Rigging(**_Section(document["rigging"], "rigging").values) if "rigging" in document else None,
        sources=tuple(sources),
        **{key: top.choice(key) for key in _CHOICES if key in document},
    )
    if len(frames) < len(_ROLES) or len(ranges) < 3:
        joint = _completed(joint, frames, ranges)
    if "calibration" not in document:
        return joint
    # Last, since one without a fingerprint is trusted for the joint that it is first given to.
    return replace(joint, calibration=_calibration(_Section(document["calibration"], "calibration")))


def _other_bones(section: _Section, folder: Path) -> list[Path]:
    names = section.get("other_bones", list, [])
    if not all(type(name) is str for name in names):
        raise CondyleError(f"`other_bones`{section.where} must be a list of file names in quotes")
    if len(names) > MAX_OTHER_BONES:
        raise CondyleError(f"there are {len(names):,} other bones{section.where}, over the limit of {MAX_OTHER_BONES}")
    return [_located(folder, name) for name in names]


def _gap(table: object) -> Gap:
    if not isinstance(table, dict):
        raise CondyleError("`gap` must be a [gap] section, with `least` or `most`")
    section = _Section(table, "gap")
    return Gap(*(section.get(key, float, None) for key in _KEYS["gap"]))


def _ligaments(tables: object) -> tuple[Ligament, ...]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise CondyleError("each ligament must be a [[ligament]] section, in double brackets")
    found = []
    for number, table in enumerate(tables, 1):
        section = _Section(table, "ligament", f" in [[ligament]] {table.get('name', number)}")
        a, b = (tuple(section.numbers(role, (3,))) for role in _ROLES)
        name, wrap = section.get("name", str, f"ligament {number}"), section.get("wrap", bool, False)
        found.append(Ligament(name, a, b, section.get("max_length", float), wrap))
    return tuple(found)


def _completed(joint: Joint, frames: dict[str, Floats], ranges: dict[str, Any]) -> Joint:
    """With all but the given frames and ranges fitted."""
    from .._rigging.frames import Anatomy, fit_frames  # SciPy's optimisers are slow to import

    bones = {"proximal": joint.proximal, "distal": joint.distal}
    proximal, distal = (Anatomy(bone.bearing, bone.patches, frame=frames.get(role)) for role, bone in bones.items())
    fitted = fit_frames(joint.kind, joint.side, proximal, distal)
    return replace(
        joint,
        proximal=replace(joint.proximal, frame=fitted.proximal),
        distal=replace(joint.distal, frame=fitted.distal),
        prism=replace(fitted.prism, **ranges, steps=joint.prism.steps),
    )


def _read(path: Path, label: str) -> Mesh:
    try:
        return read_mesh(path, whole_bone=label.endswith("bone"))
    except CondyleError as error:
        raise CondyleError(f"{label}: {error}") from error


def _calibration(section: _Section) -> Calibration:
    fingerprint, provisional = section.get("fingerprint", str, None), section.get("provisional", bool, False)
    return Calibration(float(section.get("max_raw", float)), fingerprint, provisional, section.get("method", str, None))
