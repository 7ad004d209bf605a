"""Rigs real scans with no hand edit, and measures each rig against references and against rigs of the same bones.

Those others are made from scans moved to coordinates of their own, with directions given 10° off: as they are,
smoothed, and subdivided. Maps are swept at 5°, outward from the best poses for as long as 95 is in reach.
"""

import argparse
import os
import tempfile
import time
import warnings
from itertools import product
from pathlib import Path
from typing import NamedTuple

os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation

import condyle
from condyle._arrays import unit
from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.cleanup import clean_bone, subdivided
from condyle._geometry.fits import principal_axes
from condyle._geometry.mesh import joined
from condyle._rigging.survey import Survey

STEP, OFF = 5, 10
# The sweep spreads from every cell that has this share of the best raw.
IN_REACH = 0.945
CHANGES = {
    "moved": lambda mesh: mesh,
    "smoothed": lambda mesh: clean_bone(mesh, 15),
    "subdivided": lambda mesh: subdivided(clean_bone(mesh, 0)),
}


class Chain(NamedTuple):
    """`dorsal` is as it points on the first bone. Without `distal`, each bone's principal axis gives it."""

    files: list[str]
    kinds: list[str]
    side: str
    dorsal: tuple
    distal: tuple | None = None


LEG = ["tibiotarsus", "tarsometatarsus", "phalanx1", "phalanx2", "phalanx3", "phalanx4"]
CHAINS = {
    "ostrich": Chain([f"ostrich_leg/{n}" for n in LEG], ["ankle", "mtp", "ip", "ip", "ungual"], "right", (1, 0, 0)),
    **{
        name: Chain(
            [f"fingers/{name}_{n}" for n in ("proximal", "middle", "distal")],
            ["ip", "ip"],
            "right",
            (0, 1, 0),
            (0, 0, 1),
        )
        for name in ("index", "ring")
    },
    **{
        name: Chain([f"human_ankles/{name}_{n}" for n in ("tibia", "talus")], ["ankle"], side, (0, -1, 0), (0, 0, -1))
        for name, side in (("L01", "left"), ("R02", "right"), ("L04", "left"), ("R05", "right"))
    },
}


def angle(first, second):
    return float(np.degrees(Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).magnitude()))


def high_cells(joint):
    """The (n, 3) grid cells of 95 and up, and the share of their best translations that lie on the prism's edge."""
    survey, engine, found = Survey(joint).free(), create_engine(joint, "compiled"), {}
    sides = np.r_[np.eye(3, dtype=int), -np.eye(3, dtype=int)]
    cells = np.round(survey.configurations[survey.at_least(0.97), :3] / STEP).astype(int)
    while len(cells):
        around = (cells[:, None] + np.r_[sides, [[0, 0, 0]]]).reshape(-1, 3)
        fresh = sorted({wrap(cell) for cell in around if abs(cell[1]) * STEP < 90} - set(found))
        if not fresh:
            break
        scores = engine.best(STEP * np.array(fresh, dtype=float))
        raw = np.nan_to_num(scores.raw)
        found |= zip(fresh, zip(raw, scores.configurations[:, 3:], strict=True), strict=True)
        cells = np.array(fresh)[raw >= IN_REACH * max(value for value, _ in found.values())]
    best = max((raw for raw, _ in found.values()), default=0)
    high = {cell: translation for cell, (raw, translation) in found.items() if raw >= 0.95 * best > 0}
    return set(high), joint.prism.on_edge(np.array([*high.values()]).reshape(-1, 3)).any(axis=1).mean()


def wrap(cell):
    half = 180 // STEP
    return tuple((int(index) + half) % (2 * half) - half for index in cell)


def kept(cells, others):
    """The share of one map's cells that lie within a step of the other's, whichever way round is the less."""
    near = [
        {wrap(np.add(cell, step)) for cell in each for step in product((-1, 0, 1), repeat=3)}
        for each in (others, cells)
    ]
    return min(len(each & reach) / max(len(each), 1) for each, reach in zip((cells, others), near, strict=True))


def overlap(patch, bone, covered):
    """Intersection over union, by area, of a patch and the faces of the raw bone that have most corners covered."""
    labelled = np.isin(bone.faces, covered).sum(axis=1) >= 2
    marked = np.zeros(len(bone.faces), dtype=bool)
    marked[cKDTree(bone.triangles.mean(axis=1)).query(patch.triangles.mean(axis=1))[1]] = True
    return bone.areas[marked & labelled].sum() / bone.areas[marked | labelled].sum()


def directions(chain, meshes):
    """Each bone's (dorsal, distal), from how the scans lie and from no rig."""
    if chain.distal:
        return [(np.array(chain.dorsal, dtype=float), np.array(chain.distal, dtype=float))] * len(meshes)
    steps = np.gradient([mesh.centroid for mesh in meshes], axis=0)
    axes = [principal_axes(mesh)[1][2] for mesh in meshes]
    distals = [axis * np.sign(axis @ step) for axis, step in zip(axes, steps, strict=True)]
    return [(unit(np.cross(np.cross(distals[0], chain.dorsal), distal)), distal) for distal in distals]


def rigged_apart(chain, meshes, change, random):
    """The chain's rigs after each bone is changed and moved, and the 4×4 matrices that moved them."""
    matrices, given = np.array([np.eye(4)] * len(meshes)), []
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder) / f"{Path(name).name}.ply" for name in chain.files]
        for path, mesh, matrix, pair in zip(paths, meshes, matrices, directions(chain, meshes), strict=True):
            matrix[:3, :3], matrix[:3, 3] = Rotation.random(None, random).as_matrix(), random.normal(0, mesh.size, 3)
            write_ply(path, change(mesh).transformed(matrix))
            turns = Rotation.from_rotvec(OFF * unit(np.cross(pair, random.normal(size=(2, 3)))), degrees=True)
            given.append(turns.apply(np.array(pair)) @ matrix[:3, :3].T)
        dorsal, distal = np.swapaxes(given, 0, 1)
        return condyle.rig(paths, kind=chain.kinds, side=chain.side, unit="mm", dorsal=dorsal, distal=distal), matrices


def kinds_of(rig):
    return ", ".join(sorted({caution.kind for caution in rig.cautions})) or "none"


def measure(chain, data, changes, maps, seed, output=None):
    paths, start = [data / f"{name}.ply" for name in chain.files], time.process_time()
    rigs = condyle.rig(paths, output, kind=chain.kinds, side=chain.side, unit="mm", dorsal=chain.dorsal, overwrite=True)
    seconds, meshes = (time.process_time() - start) / len(rigs), [read_mesh(path) for path in paths]
    others = {
        name: rigged_apart(chain, meshes, CHANGES[name], np.random.default_rng([seed, n]))
        for n, name in enumerate(changes)
    }
    for index, rig in enumerate(rigs):
        if (joint := rig.joint) is None:
            print(f"{rig.name}: failed, {rig.cautions[0].message}")
            continue
        residuals = ", ".join(f"{name} {share:.0%}" for name, share in joint.rigging.residuals.items())
        print(f"{rig.name}: best raw {rig.best_raw or 0:.2f}; {residuals}; {seconds:.1f} s; cautions: {kinds_of(rig)}")
        if (scanned := joint.rigging.scanned) is not None:
            score = 100 * condyle.score(joint, [scanned]).raw[0] / (rig.best_raw or np.nan)
            where = "in" if joint.prism.contains(np.array(scanned[3:])) else "outside"
            print(f"    as scanned: score {score:.0f} at fe {scanned[0]:.0f}, {where} the prism")
        if (labels := paths[index].with_name(f"{paths[index].stem}_covered.txt")).exists():
            patch = joined(*joint.proximal.patches.values())
            share = overlap(patch, meshes[index], np.loadtxt(labels, dtype=int))
            print(f"    overlap with the authors' labels {share:.2f}")
        if maps:
            cells, on_edge = high_cells(joint)
            print(f"    {len(cells):,} cells of 95 and up, {on_edge:.0%} of them on the prism's edge")
        for name, (again, matrices) in others.items():
            if (other := again[index].joint) is None:
                print(f"    {name}: failed")
                continue
            fixed = angle(matrices[index] @ joint.proximal.frame, other.proximal.frame)
            mobile = angle(matrices[index + 1] @ joint.distal.frame, other.distal.frame)
            share = f", {kept(cells, high_cells(other)[0]):.0%} of cells kept" if maps else ""
            print(
                f"    {name}: frames {fixed:.1f}° and {mobile:.1f}°{share}; cautions: {kinds_of(again[index])}",
                flush=True,
            )


def against_reference(data):
    reference = condyle.load_joint(data / "ostrich_mtp" / "joint.toml")
    bones = reference.proximal, reference.distal
    paths = [data / "ostrich_mtp" / f"{role}_bone.ply" for role in ("proximal", "distal")]
    # The scans' own nearest axes, which is all that a user would give.
    distal, dorsal = ([bone.frame[:3, axis].round() for bone in bones] for axis in (0, 1))
    joint = condyle.rig(paths, kind="mtp", side="right", unit="mm", dorsal=dorsal, distal=distal)[0].joint
    fixed, mobile = angle(bones[0].frame, joint.proximal.frame), angle(bones[1].frame, joint.distal.frame)
    print(f"ostrich_mtp: frames {fixed:.1f}° and {mobile:.1f}° from the file's", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="the folder that holds ostrich_leg, ostrich_mtp, fingers and human_ankles"
    )
    parser.add_argument("--chains", nargs="+", choices=CHAINS, default=[*CHAINS])
    parser.add_argument("--changes", nargs="*", choices=CHANGES, default=[*CHANGES])
    parser.add_argument("--no-maps", action="store_true", help="compare frames only, which is much quicker")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-o", "--output", type=Path, help="a folder for the rigs of the scans as they lie")
    args = parser.parse_args()
    warnings.simplefilter("ignore", condyle.CondyleWarning)
    # This also warms the kernels' cache, before anything is timed.
    against_reference(args.data)
    for name in args.chains:
        measure(CHAINS[name], args.data, args.changes, not args.no_maps, args.seed, args.output)


if __name__ == "__main__":
    main()
