"""Writing a checked stride as CSV, with a row for each joint on each frame."""

from pathlib import Path
from typing import Any

import numpy as np

from .._joints.pose import DEGREES_OF_FREEDOM, TRANSLATIONS
from .._joints.score import SUBSCORES
from .._stride.audit import Audit
from .tables.table import write_table


def write_stride(path: Path, audit: Audit) -> None:
    def column(name: str) -> Any:
        return np.concatenate([getattr(scores, name) for scores in audit.scores])

    frames, kinds = audit.cycle.frames, np.array(list(audit.flags))
    flags = np.stack([each.T.ravel() for each in audit.flags.values()], axis=1)
    columns = {
        "joint": [name for name in audit.foot.names for _ in frames],
        "frame": np.tile(frames, len(audit.scores)),
        **dict(zip(DEGREES_OF_FREEDOM, column("configurations").T, strict=True)),
        "viable": column("viable"),
        **dict(zip(SUBSCORES, column("subscores").T, strict=True)),
        "raw": column("raw"),
        "score": column("score"),
        "passes": ~audit.failing.T.ravel(),
        "faults": [" ".join(kinds[row]) for row in flags],
    }
    write_table(path, columns, exact=TRANSLATIONS)
