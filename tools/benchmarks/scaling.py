"""How a sweep's time grows with the rays, and its memory with the workers on a scan of millions of triangles."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import trimesh
from timing import ONE_ROTATION, timed_sweep

import condyle
from condyle._geometry.mesh import Mesh


def subdivided(mesh, times):
    vertices, faces = mesh.vertices, mesh.faces
    for _ in range(times):
        vertices, faces = trimesh.remesh.subdivide(vertices, faces)
    return Mesh(vertices, faces)


def rays(joint, path, step):
    source, seconds = getattr(joint, joint.rays_from), []
    for times in (0, 2):
        patches = {name: subdivided(patch, times) for name, patch in source.patches.items()}
        condyle.save_joint(dense := replace(joint, **{joint.rays_from: replace(source, patches=patches)}), path)
        seconds.append(timed_sweep(path, "--step", step).seconds)
        count = sum(len(origins) for origins, _ in dense.patch_rays)
        print(f"{count:,} rays: {seconds[-1]:.1f} s, {seconds[-1] / seconds[0]:.1f} times the first", flush=True)


def large_scan(joint, path, triangles):
    mesh = subdivided(joint.proximal.mesh, 3)
    # Each face that is split adds three.
    mesh = Mesh(*trimesh.remesh.subdivide(mesh.vertices, mesh.faces, range(max(triangles - len(mesh.faces), 0) // 3)))
    condyle.save_joint(replace(joint, proximal=replace(joint.proximal, mesh=mesh)), path)
    run = timed_sweep(path, "--step", 10, workers=2)
    print(
        f"{len(mesh.faces):,} triangles at 10° with two workers: {run.seconds:.0f} s; {run.megabytes:,.0f} MB in the "
        f"largest process, and {run.each_worker:,.0f} MB that a worker does not share"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("joint", type=Path, help="a joint file")
    parser.add_argument("--step", type=float, default=10, help="of the grid (default: 10)")
    parser.add_argument("--triangles", type=int, default=5_100_000)
    parser.add_argument("--only", choices=("rays", "scan"))
    args = parser.parse_args()
    joint = condyle.load_joint(args.joint)
    timed_sweep(args.joint, *ONE_ROTATION)
    with tempfile.TemporaryDirectory() as folder:
        if args.only != "scan":
            rays(joint, Path(folder) / "joint.toml", args.step)
        if args.only != "rays":
            large_scan(joint, Path(folder) / "joint.toml", args.triangles)


if __name__ == "__main__":
    main()
