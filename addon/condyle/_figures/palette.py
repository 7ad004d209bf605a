"""The colours of scores, shared by figures and the viewport, which must not wait for Matplotlib to load."""

import numpy as np

from .._arrays import Floats

NOT_VIABLE = "#e4e4e4"
VIABLE = "#4f86b5"
REMOVED, REMOVED_OTHERWISE = "#d9730d", "#f6dcb8"
HIGH = "#c8232c"
# Lightness rises with the score up to the threshold, and red marks what reaches it, as in the paper.
BELOW = ("#2b2f6b", "#2f639c", "#3f98ad", "#86c5ac", "#f3eeb0")
ABOVE = ("#f9b08c", "#e4523c", "#8c0d1c")
# Of an ensemble: what only some of its rigs reach, from few to most. What all reach is HIGH.
DOUBTFUL = ("#fdeeb5", "#f9c55f", "#ee8f2e")
# Gaps run from red, the narrowest, to blue. Rays skip the pale middle, which would be lost against the patches.
GAPS = ("#b2182b", "#f46d43", "#fee090", "#74c0dc", "#27459b")
RAYS = ("#e8141c", "#8a2a9c", "#1030e0")
MAPS = {"gap": GAPS, "share": ("#fcf3c8", "#8fd0b0", "#2f98b5", "#28368f")}
BONE, UNCOVERED = "#eee6d6", "#96999e"
PATCHES = {"medial": "#f2d230", "lateral": "#3aa778", "patch": "#f2d230"}
AXES = ("#d11a2a", "#3c8c00", "#1450d8")
# How bright a face is, by the axis it faces along: fe, abad, lar.
SHADES = np.array([0.66, 0.83, 1.0])


def rgb(colour: str) -> Floats:
    return np.array(list(bytes.fromhex(colour[1:]))) / 255


def ramp(colours: tuple[str, ...], shares: Floats) -> Floats:
    """(n, 3) colours at shares from 0 to 1."""
    stops = np.array([rgb(colour) for colour in colours])
    return np.stack([np.interp(shares, np.linspace(0, 1, len(stops)), channel) for channel in stops.T], axis=-1)


def score_colours(scores: Floats, threshold: float) -> Floats:
    scores = np.nan_to_num(scores)
    return np.where((scores >= threshold)[..., None], rgb(HIGH), ramp(BELOW, scores / (threshold or 1)))


def high_colours(scores: Floats, threshold: float) -> Floats:
    return ramp(ABOVE, (np.nan_to_num(scores) - threshold) / (100 - threshold or 1))


def share_colours(percentages: Floats) -> Floats:
    percentages = np.nan_to_num(percentages)
    return np.where((percentages >= 100)[..., None], rgb(HIGH), ramp(DOUBTFUL, percentages / 100))


def map_colours(measure: str, shares: Floats, covered: Floats) -> Floats:
    """(n, 3) colours of a gap map's "gap" or "share", fading to grey as `covered` falls from 1 to 0."""
    return rgb(UNCOVERED) + covered[:, None] * (ramp(MAPS[measure], shares) - rgb(UNCOVERED))
