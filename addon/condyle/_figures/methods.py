"""A methods paragraph for a result, from its own settings, with its cautions and references."""

from .._explore.analysis import uncertainty
from .._explore.analysis.diagnostics import describe_guidance, warnings_of
from .._explore.analysis.regions import is_solid
from .._explore.lookup import Located
from .._explore.result import Result
from .._explore.rig_record import RigRecord
from .._joints.joint import ONE_PAIR_KINDS
from .._joints.pose import ANGLES, DEGREES_OF_FREEDOM
from .._joints.tissue import Limit
from . import rig_description

ARTICULATION = (
    "Manafzadeh, A. R., Gatesy, S. M. & Bhullar, B.-A. S. (2024). Articular surface interactions distinguish "
    "dinosaurian locomotor joint poses. Nature Communications. doi:10.1038/s41467-024-44832-z"
)
COSINE = (
    "Manafzadeh, A. R. & Gatesy, S. M. (2020). A coordinate-system-independent method for comparing joint "
    "rotational mobilities. Journal of Experimental Biology. doi:10.1242/jeb.227108"
)
APSE = (
    "Bishop et al. (2023). Intelligent sampling of high-dimensional joint mobility space for analysis of "
    "articular function. doi:10.1111/2041-210X.14016"
)
_VIABILITY = {
    "surface": "the surfaces of the two bones crossed or touched, or one lay inside the other",
    "vertex": "a vertex of one bone lay behind the nearest surface of the other",
}


def references(result: Result) -> list[str]:
    return [APSE] * (result.grid is None) + [COSINE, ARTICULATION]


def prism_text(result: Result) -> str:
    spans = (f"t{axis} {low:.4g} to {high:.4g}" for axis, (low, high) in zip("xyz", result.prism.bounds.T, strict=True))
    return f"{', '.join(spans)} {result.unit}".replace(" -", " −")


def grid_text(result: Result) -> str:
    axes = zip(("FE", "ABAD", "LAR"), result.grid.axes if result.grid else (), strict=False)
    return ", ".join(
        f"{name} held at {axis.low:g}°"
        if axis.count == 1
        else f"{name} {axis.low:g}° to {axis.low + (axis.count - 1) * axis.step:g}°"
        for name, axis in axes
    ).replace("-", "−")


def bounds_text(result: Result) -> str:
    """The bounds of a search, in words."""
    texts = []
    for name in DEGREES_OF_FREEDOM:
        if ends := result.settings.get(name):
            label, unit = (name.upper(), "°") if name in ANGLES else (name, f" {result.unit}")
            span = f"held at {ends[0]:.4g}" if ends[0] == ends[1] else f"{ends[0]:.4g} to {ends[1]:.4g}"
            texts.append(f"{label} {span}{unit}")
    return ", ".join(texts).replace(" -", " −")


def paragraph(result: Result, threshold: float, located: Located | None, record: RigRecord | None) -> str:
    sentences = [
        f"We analysed the articulation of {result.name} in Condyle {result.condyle_version} (method version "
        f"{result.method_version}, {result.engine} engine), after Manafzadeh et al. (2024).",
        *rig_description.sentences(result, record),
        "Rotations were flexion–extension (FE), abduction–adduction (ABAD) and long-axis rotation (LAR), in ZYX order.",
        *_sampling(result),
        f"A configuration was not viable if {_VIABILITY.get(result.viability, result.viability)}.",
        *_soft_tissue(result),
        f"Viable configurations were scored by casting {_rays(result)} at the mating surface.",
        *_formula(result, record),
    ]
    if result.max_raw:
        sentences.append(
            f"Scores were scaled so that the largest raw score found for the joint ({result.max_raw:.5f} of 5) was "
            f"100, and poses scoring {threshold:g} and up were taken as high-scoring."
        )
    if is_solid(result):
        sentences.append(
            "Volumes are in cosine-corrected pose space (Manafzadeh & Gatesy 2020), "
            f"{'as sums over cells and ' * (result.grid is not None)}as alpha shapes through the poses."
        )
    if located:
        best = "the best cell at its FE" if located.flexion_alone else "the cell that its rotation fell in"
        sentences.append(f"Each measured pose was given the score of {best}.")
    if uncertainty.uncertainty_of(result):
        sentences.append(uncertainty.method_of(result))
    return " ".join(
        [*sentences, f"The joint's fingerprint, which names all its meshes and settings, is {result.fingerprint}."]
    )


def _formula(result: Result, record: RigRecord | None) -> list[str]:
    one_pair = len(record.bones[0].patches) == 1 if record else result.kind in ONE_PAIR_KINDS
    symmetry = "the smaller of the two sides' mean ray lengths over the larger"
    raw = "the sum of the two overlaps, plus their mean times the sum of symmetry and the two congruences"
    if one_pair:
        symmetry = "one minus the coefficient of variation of ray lengths, or 0 if that was negative"
        raw = (
            "overlap times the sum of two, symmetry and twice the congruence (Condyle's own, for one pair of surfaces)"
        )
    elif result.formula == "alternative":
        raw = (
            "the sum of the two overlaps, their mean times symmetry, and each side's congruence times its own overlap "
            "(the alternative formula)"
        )
    return [
        "Overlap was the share of a surface's rays that hit; congruence was one minus the mean angle between the "
        f"reversed ray and the normal at its hit, over 90°; and symmetry was {symmetry}.",
        f"The raw score was {raw}.",
    ]


def limit_text(limit: Limit, unit: str) -> str:
    words = {"least": "every ray at least", "most": "the mean ray at most"}
    return f"{words.get(limit.kind, f'{limit.kind}, at most')} {limit.length:.4g} {unit}"


def _soft_tissue(result: Result) -> list[str]:
    lengths, kinds = {limit.kind: limit.length for limit in result.limits}, [limit.kind for limit in result.limits]
    reasons = []
    if "least" in lengths:
        reasons.append(f"a ray that hit was shorter than {lengths['least']:.4g} {result.unit}")
    if "most" in lengths:
        reasons.append(f"no ray hit, or their mean length was over {lengths['most']:.4g} {result.unit}")
    ways = {"straight": "straight", "wrapped": "wrapped round the bones"}
    if counts := [f"{kinds.count(kind)} {words}" for kind, words in ways.items() if kind in kinds]:
        reasons.append(f"a ligament ({', '.join(counts)}) was over its largest length")
    return [
        f"Nor was it viable if {'; or if '.join(reasons)}. These limits are no part of the original method."
    ] * bool(reasons)


def _rays(result: Result) -> str:
    if result.rays is None:
        return f"a ray along the normal of every vertex of the {result.rays_from} bone's articular surface"
    return (
        f"{result.rays:,} rays from each articular surface of the {result.rays_from} bone (spread evenly by area, "
        "along interpolated vertex normals; the original method casts one from every vertex)"
    )


def _sampling(result: Result) -> list[str]:
    grid, frame = result.grid, "a prism that turned with FE" if result.turning else "a box fixed to the proximal bone"
    if grid is None:
        return _searching(result, frame)
    sentences = [
        f"We sampled {grid.count:,} rotations every {grid.step:g}° ({grid_text(result)}), and kept for each the "
        f"best of {len(result.prism.translations):,} translations in {frame} ({prism_text(result)}, each in "
        f"{result.prism.steps} even steps)."
    ]
    if fine := int((result.cell < grid.step).sum()):
        level = result.settings.get("refine_threshold")
        where = "The bounding box of" if result.settings.get("refine") == "box" else "The region grown outward from"
        sentences.append(
            f"{where} the scores of {level:g} and up was sampled again every {grid.fine_step:g}° ({fine:,} rotations)."
            if isinstance(level, int | float)
            else f"{fine:,} rotations were sampled every {grid.fine_step:g}°."
        )
    if guidance := describe_guidance(result):
        sentences.append(
            "Guided refinement passes over translations whose score, predicted from neighbouring rotations, falls "
            f"short of the best by more than a margin; every reported pose is exactly scored. {guidance}."
        )
    return sentences


def _searching(result: Result, frame: str) -> list[str]:
    settings, tested = result.settings, result.notes.get("tested", len(result))
    sentences = [
        f"We searched configurations after the APSE algorithm (Bishop et al. 2023), with Condyle's own force law, "
        f"steps and stopping rule ({bounds_text(result) or prism_text(result)}). Translations lay in {frame}.",
        f"We tested {tested:,} configurations (random seed {settings.get('seed')}) and kept {len(result):,} as viable.",
    ]
    if climbed := result.notes.get("climbing_tests"):
        sentences.append(f"The last {climbed:,} tests climbed to the best score by differential evolution.")
    needs = {
        "min_overlap": "a mean overlap of at least {:g}",
        "max_gap": "a mean ray length of at most {:g} " + result.unit.replace("{", "{{").replace("}", "}}"),
        "min_score": "a score of at least {:g}",
    }
    if needed := [text.format(settings[key]) for key, text in needs.items() if settings.get(key) is not None]:
        scale = f" (with 100 at a raw score of {top:.5f})" if (top := settings.get("min_score_of")) else ""
        sentences.append(f"A viable configuration needed {' and '.join(needed)}{scale}.")
    return sentences


def cautions(result: Result) -> list[str]:
    found = [f"{message[0].upper()}{message[1:]}." for message in warnings_of(result)]
    if not result.complete:
        found.append("This run had not finished.")
    if result.provisional:
        found.append(
            "Scores are provisional: only part of pose space was visited, so a better pose may lower them all."
        )
    found.append(
        "That poses used in locomotion score 95 and up was shown for the ankle and third metatarsophalangeal joint of "
        "guineafowl and emu, and in all three angles only for the guineafowl ankle (Manafzadeh et al. 2024). For other "
        "joints, other animals and fossils it is an extrapolation."
    )
    return found
