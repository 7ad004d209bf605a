"""Prints the table of docs/validation.md: where the measured poses of real joints fall on their maps.

Work is kept in the output folder, so running it again resumes. No rig is made from a measured pose.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

import condyle
from condyle._explore.analysis.regions import region_of
from condyle._explore.analysis.uncertainty import reached_by
from condyle._explore.lookup import locate
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.topology import components, edges_of, welded
from condyle._joints.bone import Bone
from condyle._joints.conventions import anatomical_frame
from condyle._joints.pose import ANGLES
from condyle._rigging.frames import Anatomy, fit_frames
from condyle._rigging.prisms import fitted_prism

STEP, RAYS = 5, 256
# The 5° sweep covers the box round the coarse sweep's scores of this and up, and this many degrees more.
BOX_SCORE, MARGIN = 90, 15


class Case(NamedTuple):
    """`coarse` is the step of the whole sweep. `runs` are the files of each recording, read with `options`."""

    rig: Callable[[Path], condyle.Joint]
    coarse: float
    rigs: int
    runs: list[tuple[str, ...]]
    options: dict


def ostrich_mtp(folder: Path) -> condyle.Joint:
    return condyle.load_joint(folder / "joint.toml")


def human_ankle(folder: Path) -> condyle.Joint:
    """The foot was scanned plantarflexed, so the talus is given rough directions of its own."""
    directions = {"dorsal": [(0, 1, 0), (0, 1, -1)], "distal": [(0, 0, -1), (0, -1, -1)]}
    meshes = [folder / "tibia.ply", folder / "talus.ply"]
    [found] = condyle.rig(meshes, kind="ankle", side="right", unit="mm", name=folder.name, **directions)
    return replace(found.joint, rays=RAYS, calibration=None)


def human_knee(folder: Path) -> condyle.Joint:
    """Patches are the source's articular surfaces. The femur's is cut midway between the tibia's two."""
    femur, tibia = (read_mesh(folder / name) for name in ("femur_surface.ply", "tibia.ply"))
    plateau = welded(read_mesh(folder / "tibia_surface.ply"))
    piece = components(len(plateau.vertices), edges_of(plateau).ends)[plateau.faces[:, 0]]
    medial, lateral = sorted((plateau.subset(piece == each) for each in (0, 1)), key=lambda mesh: mesh.centroid[2])
    inner = femur.triangles.mean(axis=1)[:, 2] < (medial.vertices[:, 2].max() + lateral.vertices[:, 2].min()) / 2
    patches = {"medial": femur.subset(inner), "lateral": femur.subset(~inner)}, {"medial": medial, "lateral": lateral}
    # Neither mesh has a shaft to fit a long axis to, so only the origins are fitted, and the axes are the source's.
    fitted = fit_frames("hinge", "right", Anatomy(femur, patches[0]), Anatomy(tibia, patches[1]))
    down, inward = np.array([0.0, -1, 0]), np.array([0.0, 0, -1])
    proximal, distal = (
        Bone(mesh, own, anatomical_frame("hinge", "right", role, getattr(fitted, role)[:3, 3], down, inward))
        for mesh, own, role in zip((femur, tibia), patches, ("proximal", "distal"), strict=True)
    )
    joint = condyle.Joint(
        name=folder.name, kind="hinge", side="right", unit="m", proximal=proximal, distal=distal, prism=fitted.prism
    )
    return replace(joint, prism=fitted_prism(joint, None), rays=RAYS)


CASES = {
    "ostrich_mtp": Case(ostrich_mtp, STEP, 16, [("measured_flexion.csv",)], {}),
    "human_ankle": Case(human_ankle, 10, 8, [("SQ07_Run_03_tib.tra", "SQ07_Run_03_tal.tra")], {"frames": (44, 123)}),
    "human_knee": Case(
        human_knee, 10, 8, [(f"{run}_femur.tra", f"{run}_tibia.tra") for run in ("passive", "elastic", "inertia")], {}
    ),
}


def box_round(whole: condyle.Result) -> dict[str, tuple[float, float]]:
    box = {}
    for name, span in zip(ANGLES, region_of(whole, whole.at_least(BOX_SCORE)).ranges, strict=True):
        low, high = span.low - MARGIN, span.high + MARGIN + STEP
        box[name] = (max(low, -90), min(high, 90)) if name == "abad" else (low, min(high, low + 360))
    return box


def between(values: np.ndarray, form: str) -> str:
    return f"{values.min():{form}} to {values.max():{form}}"


def row(name: str, case: Case, data: Path, output: Path) -> dict[str, str]:
    if not (file := output / name / "joint.toml").exists():
        condyle.save_joint(case.rig(data / name), file)
    joint, running = condyle.load_joint(file), {"workers": 1, "progress": True}
    sweep = whole = condyle.sweep(joint, output / name / "whole.condyle", step=case.coarse, **running)
    if case.coarse != STEP:
        sweep = condyle.sweep(joint, output / name / "box.condyle", step=STEP, **box_round(whole), **running)
    ensemble = condyle.uncertainty(joint, sweep, output / name / "ensemble.condyle", rigs=case.rigs, **running)
    runs = [condyle.motion(joint, *(data / name / f for f in run), result=sweep, **case.options) for run in case.runs]
    poses = np.concatenate([run.configurations[:, :3] for run in runs])
    viable, shares, spaces = region_of(whole, whole.viable).cell_volume, [], []
    for reached in reached_by(ensemble):
        shares.append(locate(replace(ensemble, raw=1.0 * reached, max_raw=1.0), poses).share)
        spaces.append(region_of(ensemble, reached).cell_volume / viable)
    on_map, scored = locate(sweep, poses), runs[0].scored.any()
    crossing, outside = (sum(getattr(run, key).sum() for run in runs) for key in ("interpenetrating", "outside_prism"))
    own = np.concatenate([np.nan_to_num(run.score) for run in runs])
    flexions = [
        len(np.unique(result.rotations[rows, 0])) * result.settings["step"]
        for result, rows in ((sweep, sweep.at_least()), (whole, whole.viable))
    ]
    return {
        "": f"`{name}`",
        "Measured poses": f"{len(poses):,}" + ", flexion alone" * on_map.flexion_alone,
        "**At 95 and up**": f"**{shares[0]:.0%}**",
        "Over the ensemble": f"{between(np.array(shares), '.0%')} ({case.rigs} rigs)",
        "Viable pose space at 95 and up": f"{spaces[0]:.2%}",
        "That over the ensemble": between(np.array(spaces), ".2%"),
        "Viable values of fe with some pose at 95 and up": f"{flexions[0] / flexions[1]:.0%}",
        "Median score of the measured poses' cells": f"{np.median(np.nan_to_num(on_map.score)):.1f}",
        "Poses in cells that are not viable, or outside the 5° sweep": f"{np.isnan(on_map.score).sum():,}",
        "Frames at 95 and up with their own translation": f"{np.mean(own >= 95):.0%}" if scored else "not known",
        "Frames whose bones cross": f"{crossing:,}" if scored else "not known",
        "Frames outside the prism": f"{outside:,}" if scored else "not known",
        "Best raw, of 5": f"{sweep.max_raw:.2f}",
        "fe at 95 and up": str(region_of(sweep, sweep.at_least()).ranges[0]),
        "fe measured": between(poses[:, 0], ".0f").replace(" to", "° to").replace("-", "−") + "°",
    }


def knee_ligaments(folder: Path) -> None:
    """Straight, and limited to 1.2 times their slack length."""
    bare = human_knee(folder)
    held = condyle.add_ligaments(bare, folder / "ligaments.csv", strain=20, wrap=False)
    frames = [condyle.motion(held, *(folder / name for name in run)) for run in CASES["human_knee"].runs]
    print(f"{sum(each.forbidden.sum() for each in frames)} of {sum(map(len, frames))} measured frames are forbidden")
    for label, joint in (("without", bare), ("with", held)):
        result = condyle.sweep(joint, step=STEP, progress=True)
        viable = region_of(result, result.viable)
        print(f"Viable {label} ligaments: {viable.cell_volume:,.0f} deg³;", ", ".join(map(str, viable.ranges)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(CASES)}")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the rigs and results")
    parser.add_argument("--joints", nargs="+", choices=CASES, default=[*CASES])
    parser.add_argument("--ligaments", action="store_true", help="only measure what the knee's ligaments forbid")
    args = parser.parse_args()
    if args.ligaments:
        knee_ligaments(args.data / "human_knee")
        return
    warnings.simplefilter("once", condyle.CondyleWarning)
    columns = [row(name, CASES[name], args.data, args.output) for name in args.joints]
    for label in columns[0]:
        print("|", " | ".join([label, *(column[label] for column in columns)]), "|")
        if not label:
            print("|---" * (1 + len(columns)) + "|")


if __name__ == "__main__":
    main()
