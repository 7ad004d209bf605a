"""A small, sound file of each format that Condyle reads, and the call that reads it."""

import hashlib
import io
import shutil
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import trimesh
from PIL import Image

import condyle
from condyle._api.phylogeny import load_tree
from condyle._files.archive_file import CHECKSUMS, INDEX, checked_files, read_index, unpacked
from condyle._files.body.bodies import Recipe, read_body
from condyle._files.body.silhouettes import read_silhouettes
from condyle._files.checkpoint import Checkpoint
from condyle._files.meshes.mesh_file import read_mesh
from condyle._files.motion.point_tracks import read_point_tracks
from condyle._files.motion.poses import read_poses
from condyle._files.motion.recordings import read_motion
from condyle._files.trees import read_tree
from files.meshes.glb import glb
from shapes import slabs

STORED = Path(__file__).parents[1] / "release" / "stored" / "5e6f315"
BY_VTK = Path(__file__).parent / "meshes" / "written_by_vtk"
POSES = "frame,fe (deg),abad,lar,tx,ty,tz\n1,10.5,0,-2,2,0,0.25\n2,20,1,3e-1,2.5,0.5,0\n"
OPENSIM = "Coordinates\nversion=1\nnRows=2\ninDegrees=no\nendheader\ntime\t"
NEWICK = "((a:1,'b b':1.5)[note]:2,(c:2,d_d:0.5):1e-1);\n"
NEXUS = "#NEXUS\nbegin trees;\ntranslate 1 a, 2 b, 3 c;\ntree one = [&R] ((1:1,2:1):2,3:3);\nend;\n"
_INDEX = (
    '{"format": 1, "threshold": 95.0,\n"joints": [{"file": "1_a/joint.toml", "fingerprint": "ab",\n'
    '"motion": {}, "results": {"1_a/1_sweep.condyle": {"rows": 3}}}]}\n'
)
SOFT_TISSUE = """
[gap]
least = 0.5
most = 3

[[ligament]]
name = "a"
proximal = [-1, 0.5, 2]
distal = [1, 0, 2]
max_length = 7.5
wrap = true
"""
LIGAMENTS = "name,a_x,a_y,a_z,b_x,b_y,b_z,slack_length,wrap\nMCL,-1,0,-8,1,0.5,-4,6.5,0\nLCL,-1,0,8,1,0,4,6,yes\n"
_XMALAB = ["R11", "R12", "R13", "01", "R21", "R22", "R23", "02", "R31", "R32", "R33", "03", "TX", "TY", "TZ", "1"]


def _xmalab():
    header = ",".join(f"{body}_{name}" for body in ("femur", "tibia") for name in _XMALAB)
    rows = [f"1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1,0.8,0.6,0,0,-0.6,0.8,0,0,0,0,1,0,{x},0.5,0,1" for x in (2, 2.25)]
    return "\n".join([header, *rows]) + "\n"


def _opensim():
    header = [f"{body}_T{row}{column}" for body in ("femur", "tibia") for row in "1234" for column in "1234"]
    rows = [f"{time},1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1,0.8,-0.6,0,0.002,0.6,0.8,0,0,0,0,1,0,0,0,0,1" for time in (0, 1)]
    return "\n".join([",".join(header), *rows, ""]).replace(",", "\t")


def _workbook():
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in (("fe", "abad", "lar"), (10.5, 0, -2), (20, 1, 0.3)):
        book.active.append(row)
    book.save(stream)
    return stream.getvalue()


def _picture():
    y, x = np.mgrid[-1:1:20j, -1:1:40j]
    stream = io.BytesIO()
    Image.fromarray(np.uint8(255 * (x * x + y * y > 0.7))).save(stream, "PNG")
    return stream.getvalue()


def _joint(path):
    for mesh in (STORED / "planar").glob("*.ply"):
        if not (path.parent / mesh.name).exists():
            shutil.copy(mesh, path.parent)
    return condyle.load_joint(path)


def _archive():
    files = {INDEX: _INDEX.encode(), "1_a/joint.toml": b"format = 1\n"}
    sums, stream = "".join(f"{hashlib.sha256(v).hexdigest()}  {k}\n" for k, v in files.items()), io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in ({CHECKSUMS: sums} | files).items():
            archive.writestr(zipfile.ZipInfo(f"study/{name}"), content)
    return stream.getvalue()


def _checked_archive(path):
    with unpacked(path) as folder:
        return checked_files(folder)


def _ages(path):
    (path.parent / "undated.tre").write_text("((a,b),c);")
    return load_tree(path.parent / "undated.tre", None, path, 1.0, True, False)


@cache
def _slabs():
    return slabs()


def _motion(path):
    return read_motion(_slabs(), [path])


def _body(path):
    return read_body(path, Recipe())


def clean_inputs():
    """By file name: the content, and the reader."""
    box = trimesh.creation.box((1, 2, 3))
    identity = "1,0,0,0,0,1,0,0,0,0,1,0,0,0,0,1"
    outlines = {"lateral": ("0,0", "2,0.5", "4,0", "2,-0.5"), "dorsal": ("0,0", "2,0.25", "4,0", "2,-0.25")}
    files = {
        "binary.ply": (box.export(file_type="ply"), read_mesh),
        "text.ply": (box.export(file_type="ply", encoding="ascii"), read_mesh),
        "binary.stl": (box.export(file_type="stl"), read_mesh),
        "text.stl": (box.export(file_type="stl_ascii"), read_mesh),
        "mesh.obj": (box.export(file_type="obj"), read_mesh),
        "mesh.off": (box.export(file_type="off"), read_mesh),
        "mesh.glb": (glb(nodes=[{"children": [1], "scale": [1, 2, 3]}, {"mesh": 0}]), read_mesh),
        **{path.name: (path.read_bytes(), read_mesh) for path in sorted(BY_VTK.iterdir())},
        "joint.toml": ((STORED / "planar" / "joint.toml").read_bytes(), _joint),
        "sweep.condyle": ((STORED / "sweep.condyle").read_bytes(), condyle.load_result),
        "sweep.partial": ((STORED / "unfinished_sweep.condyle.partial").read_bytes(), lambda p: Checkpoint(p).read()),
        "study.zip": (_archive(), _checked_archive),
        INDEX: (_INDEX, read_index),
        "soft.toml": ((STORED / "planar" / "joint.toml").read_text() + SOFT_TISSUE, _joint),
        "ligaments.csv": (LIGAMENTS, lambda path: condyle.add_ligaments(_slabs(), path, strain=20)),
        "poses.csv": (POSES, read_poses),
        "poses.xlsx": (_workbook(), read_poses),
        "maya.csv": ("knee_tx,knee_ty,knee_tz,knee_rx,knee_ry,knee_rz\n2,0,0.5,1,2,30.5\n2,0.25,0,1,2,31\n", _motion),
        "xmalab.csv": (_xmalab(), _motion),
        "autoscoper.tra": (f"{identity},0.8,-0.6,0,2,0.6,0.8,0,0.5,0,0,1,0,0,0,0,1\n" * 2, _motion),
        "xyzypr.tra": ("0,0,0,0,0,0,2,0.5,0,30,-1.5,2\n0,0,0,0,0,0,2.25,0.5,0,31,-1.5,2\n", _motion),
        "angles.mot": (OPENSIM + "fe\tabad\tlar\n0\t0.5\t0\t-0.1\n0.01\t0.6\t0.05\t0\n", _motion),
        "bodies.sto": (OPENSIM + _opensim(), _motion),
        "tracks.csv": ("frame,III_x,III_y,III_z\n1,0,1.5,2\n2,1,1.5,2.25\n", lambda p: read_point_tracks(p, "mm")),
        "slices.csv": ("x,half_width,half_height,density\n0,0.1,0.2,950\n1.5,0.3,0.4,950\n3,0.1,0.1,1000\n", _body),
        "outlines.csv": ("contour,x,y\n" + "".join(f"{k},{p}\n" for k in outlines for p in outlines[k]), _body),
        "silhouette.png": (_picture(), lambda path: read_silhouettes(path, path)),
        "specimens.csv": (
            "taxon,body_mass_kg,body_inertia_kg_m2,ilium_area_cm2\nA a,1200.5,2500,1500\nB b,80,35.25,300\n",
            condyle.agility,
        ),
        "ages.csv": ("taxon,FAD,LAD\na,70.5,66\nb,80,75.25\nc,150,145\n", _ages),
        "tree.tre": (NEWICK, read_tree),
        "tree.nex": (NEXUS, read_tree),
    }
    return {name: (text.encode() if isinstance(text, str) else text, read) for name, (text, read) in files.items()}
