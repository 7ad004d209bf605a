"""Generated files under the names that the manual's examples use."""

import numpy as np
import trimesh
from PIL import Image
from scipy.spatial.transform import Rotation

import condyle
from made_scans import foot_scans, write_scans
from manual.pages import blocks
from shapes import slabs

POSES = "fe,abad,lar\n0,0,0\n10,0,0\n"
_MATRIX = ("R11", "R12", "R13", "01", "R21", "R22", "R23", "02", "R31", "R32", "R33", "03", "TX", "TY", "TZ", "1")


def write_joints(folder):
    for name in ("joint.toml", "foot/one/joint.toml", "foot/two/joint.toml"):
        condyle.save_joint(slabs(name=(folder / name).parent.name), folder / name)
    for name in ("sweep.condyle", "other_individual.condyle"):
        condyle.sweep(folder / "joint.toml", folder / name, step=10, fe=(-30, 30), abad=(-20, 20), workers=1)
    for name in ("poses.csv", "measured.csv"):
        (folder / name).write_text(POSES)
    (folder / "ligaments.csv").write_text(blocks("soft-tissue.md", "csv")[0])
    (folder / "walk.mot").write_text("inDegrees=yes\nendheader\ntime\tknee_angle_r\n0\t-10\n0.1\t-12\n")
    distal = np.array([np.eye(4)] * 3)
    distal[:, :3, :3], distal[:, 0, 3] = Rotation.from_euler("z", [[0], [2], [4]], degrees=True).as_matrix(), 2
    proximal = np.array([np.eye(4)] * 3)
    _recording(folder / "tibia.csv", Tibia=proximal)
    _recording(folder / "talus.csv", Talus=distal)
    _recording(folder / "bodies.csv", Talus=distal, Tibia=proximal)


def write_bones(folder):
    write_joints(folder)
    write_scans(folder, foot_scans(["III_mtp"]))
    trimesh.creation.cylinder(2, 5).export(folder / "trochlea.ply")


def write_bodies(folder):
    (folder / "slices.csv").write_text("x,half_width,half_height\n0,0.1,0.2\n3,0.5,0.7\n8,0.05,0.05\n")
    (folder / "regions.csv").write_text(blocks("body.md", "csv")[0])
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    loops = {"lateral": (4, 0, 4, 0.7), "dorsal": (4, 0, 4, 0.5), "leg": (4, -1, 0.3, 1)}
    points = [f"{name},{x + a * np.cos(t)},{y + b * np.sin(t)}" for name, (x, y, a, b) in loops.items() for t in turn]
    (folder / "contours.csv").write_text("\n".join(["contour,x,y", *points, "scale,0,2", "scale,0.77,2"]))
    y, x = np.mgrid[-100:100, -500:500]
    for name, half in (("side.png", 80), ("top.png", 60)):
        Image.fromarray(np.uint8(255 * (np.hypot(x / 480, y / half) > 1))).save(folder / name)
    trimesh.creation.icosphere(2).apply_scale((4000, 700, 500)).export(folder / "scan.obj")


def write_taxa(folder):
    random, names = np.random.default_rng(0), "ABCDEFGH"
    (folder / "tree.nwk").write_text("(((A:1,B:1):1,(C:1,D:1):1):1,((E:1,F:1):1,(G:1,H:1):1):1);")
    (folder / "topology.nex").write_text("#NEXUS\nbegin trees;\ntree one = (((A,B),(C,D)),((E,F),(G,H)));\nend;\n")
    traits = ["taxon,suborder,diameter,complexity"]
    specimens = ["taxon,group,FAD,body_mass_kg,body_inertia_kgm2,leg_mass_kg,leg_inertia_kgm2,ilium_area_cm2"]
    for place, name in enumerate(names):
        size, noise, group = *random.uniform((1, 0.8), (10, 1.2)), ("one", "two")[place % 2]
        traits.append(f"{name},{group},{size},{size * noise}")
        measures = 10 * size**3, size**5, size**3, 0.01 * size**5, 50 * size**2 * noise
        specimens.append(",".join(map(str, (name, group, 70 + 5 * place, *measures))))
    (folder / "data.csv").write_text("\n".join(traits))
    (folder / "specimens.csv").write_text("\n".join(specimens))


def _recording(path, **bodies):
    """As XMALab writes it."""
    header = ",".join(f"{body}_{name}" for body in bodies for name in _MATRIX)
    rows = np.hstack([matrices.transpose(0, 2, 1).reshape(-1, 16) for matrices in bodies.values()])
    np.savetxt(path, rows, delimiter=",", header=header, comments="")
