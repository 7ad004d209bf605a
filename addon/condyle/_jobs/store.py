"""Where a sweep or a search keeps its work: what an earlier run left there, and what may replace it."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from filelock import Timeout

from .._errors import CondyleError
from .._explore.result import Result
from .._explore.sweep.plan import ROW, Plan, Rows, plan_of
from .._files.atomic import check_outputs, is_stream
from .._files.checkpoint import Checkpoint
from .._files.result_file import checkpoint_path, header_of, load_result, save_result
from .._joints.joint import Joint
from .._locks import locked

# The method in the header of an ensemble's checkpoint, whose rows no sweep may take for its own.
ENSEMBLE = "sweep of an ensemble"
_WAY_OUT = "it was kept: write to another file, or choose to overwrite it"


class BaseStore:
    """The result file of one run and its checkpoint. Nothing else is replaced unless `overwrite` says so.

    `wanted` is the result to come, as yet without rows.
    """

    def __init__(self, path: Path, joint: Joint, wanted: Result, *, overwrite: bool = False) -> None:
        check_outputs([path], joint.sources)
        check_outputs([checkpoint_path(path)], joint.sources)
        if is_stream(path):
            raise CondyleError(f"{path} is not an ordinary file, which a {wanted.method} needs in order to resume")
        self.path, self._wanted, self._overwrite = path, wanted, overwrite
        self._checkpoint = Checkpoint(checkpoint_path(path))
        self._unrefined = np.empty(0, ROW)
        self._started = False
        self._found = _stamp(path)

    def finished(self) -> Result | None:
        """The result, if this very run has already been written."""
        if self._overwrite or not self.path.exists() or not self.path.stat().st_size:
            return None
        try:
            result = load_result(self.path)
        except CondyleError as error:
            raise CondyleError(f"{error}; {_WAY_OUT}") from error
        self._check(self.path, vars(result))
        return result

    @contextmanager
    def opened(self) -> Iterator[Rows]:
        """Hold the files against other runs, and give the rows that are finished already, some perhaps twice."""
        with _locked(self.path, self._wanted.method):
            try:
                yield np.concatenate([self._unrefined, self._resumed()])
            finally:
                self._checkpoint.close()

    def append(self, rows: Rows) -> None:
        if not self._started:
            self._checkpoint.start(header_of(self._wanted), rows[:0])
            self._started = True
        self._checkpoint.append(rows)

    def finish(self, result: Result) -> None:
        if not self._overwrite and _stamp(self.path) not in (None, self._found):
            raise CondyleError(f"{self.path} was written by something else during the run; move it away")
        save_result(result, self.path)
        self.drop_checkpoint()

    def drop_checkpoint(self) -> None:
        self._checkpoint.close()
        self._checkpoint.path.unlink(missing_ok=True)

    def _resumed(self) -> Rows:
        if self._checkpoint.path.exists():
            try:
                described, rows = self._read_checkpoint()
            except CondyleError:
                if not self._overwrite:
                    raise
            else:
                if described["settings"].get("refine") != self._wanted.settings.get("refine"):
                    # The header must say that the rows to come are refined.
                    self._checkpoint.start(header_of(self._wanted), rows)
                self._started = True
                return rows
        return np.empty(0, ROW)

    def _read_checkpoint(self) -> tuple[dict[str, Any], Rows]:
        try:
            described, rows = self._checkpoint.read()
        except CondyleError as error:
            raise CondyleError(f"{error}; {_WAY_OUT}") from error
        self._check(self._checkpoint.path, described)
        return described, rows

    def _check(self, path: Path, found: Mapping[str, Any]) -> None:
        if difference := self._difference(found):
            raise CondyleError(f"{path} holds {difference}; {_WAY_OUT}")

    def _difference(self, found: Mapping[str, Any]) -> str | None:
        """What sets the stored work apart from this run."""
        wanted, method = self._wanted, self._wanted.method
        if (stored := ENSEMBLE if "uncertainty" in found["notes"] else found["method"]) != method:
            return f"the result of a {stored}"
        for key in ("name", "viability", "formula", "engine", "method_version", "unit", "kind", "side"):
            if found[key] != getattr(wanted, key):
                label = "joint" if key == "name" else key.replace("_", " ")
                return f"a {method} with the {label} {found[key]}, not {getattr(wanted, key)}"
        if found["rays"] != wanted.rays:
            had, has = (
                f"{rays:,} even rays" if rays else "rays from vertices" for rays in (found["rays"], wanted.rays)
            )
            return f"a {method} with {had}, not {has}"
        if found["fingerprint"] != wanted.fingerprint:
            return (
                f"a {method} from before the joint changed (its meshes, patches, frames, translations or soft tissue)"
            )
        settings = self._comparable(found["settings"])
        if (guided := bool(settings.get("refine_guided"))) != bool(wanted.settings.get("refine_guided")):
            return f"a {method} whose refinement is {'guided, not exact' if guided else 'exact, not guided'}"
        for key, value in wanted.settings.items():
            if settings.get(key) != value:
                return f"a {method} with other settings: {key} {_shown(settings.get(key))}, not {_shown(value)}"
        return None

    def _comparable(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return settings


class Store(BaseStore):
    """The store of a sweep. Work not yet refined may be carried on into refinement."""

    def __init__(self, path: Path, joint: Joint, plan: Plan, engine: str, *, overwrite: bool = False) -> None:
        super().__init__(path, joint, plan.result(joint, engine, np.empty(0, ROW), complete=False), overwrite=overwrite)
        self._plan = plan

    def finished(self) -> Result | None:
        result = super().finished()
        if result is None or result.settings.get("refine") == self._plan.refine:
            return result
        self._unrefined = self._plan.rows(result)
        return None

    def _comparable(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        plan = plan_of(settings)
        refinement = {key: value for key, value in self._plan.settings.items() if key.startswith("refine")}
        return plan.settings if plan.refine else plan.settings | refinement


def _stamp(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_mtime_ns, path.stat().st_size) if path.exists() else None


def _shown(value: object) -> str:
    if isinstance(value, list):
        return " to ".join(map(_shown, value))
    return f"{value:g}" if isinstance(value, float) else "none" if value is None else str(value)


@contextmanager
def _locked(path: Path, method: str) -> Iterator[None]:
    lock = path.with_name(f".{path.name}.lock")
    with ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked(lock, wait=False))
        except Timeout:
            raise CondyleError(f"another {method} is writing {path}; let it finish, or stop it first") from None
        except OSError as error:
            raise CondyleError(f"cannot write {path}: {error.strerror or error}") from error
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
