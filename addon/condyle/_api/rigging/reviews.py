"""`condyle.review`"""

import os
from collections.abc import Callable
from dataclasses import replace

from ..._errors import collecting
from ..._joints.joint import Joint
from ..._rigging import review as reviewing
from ..._rigging.cautions import Caution
from ..inputs import joint_from


def review(joint: Joint | str | os.PathLike[str]) -> reviewing.Review:
    """Look for what is wrong with a rig, by its shapes and by a quick search. It takes a few seconds.

    The answer has `cautions`, each with a `kind` and a `message` that says what to do; `best_raw`, the largest raw
    found, or None if no pose was viable; and its `best_configuration`. A high raw is no proof of a good rig.
    """
    return opened_and_reviewed(lambda: joint_from(joint))


def opened_and_reviewed(opening: Callable[[], Joint]) -> reviewing.Review:
    """Warnings on the way, such as those of fitting a file's missing frames, become cautions."""
    with collecting() as warned:
        found = reviewing.review(opening())
    return replace(found, cautions=(*found.cautions, *(Caution("fit", message) for message in warned)))
