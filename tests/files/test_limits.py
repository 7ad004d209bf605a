"""Inputs past a limit, or that only claim to be large, are refused in a process with little memory and time."""

import io
import struct
import subprocess
import sys
import zipfile
import zlib

import numpy as np
import pytest
from numpy.lib import format as npy

import condyle
from condyle._files.meshes.mesh_file import read_mesh, write_ply
from condyle._geometry.mesh import Mesh
from condyle._joints.prism import Prism
from files.clean_inputs import STORED, clean_inputs
from files.meshes.glb import INDICES, POSITIONS, glb
from shapes import slabs

resource = pytest.importorskip("resource", reason="only Unix can cap a process")
MEMORY, CPU_SECONDS = 1_500_000_000, 60
JOINT = STORED / "hinge" / "joint.toml"
PLY = (
    "ply\nformat binary_little_endian 1.0\nelement vertex {}\nproperty float x\nproperty float y\nproperty float z\n"
    "element face {}\nproperty list uint int vertex_indices\nend_header\n"
)


def sparse(start, size):
    """A file of this size that takes no room on the disk."""

    def write(path):
        with path.open("wb") as stream:
            stream.write(start)
            stream.truncate(size)

    return write


def repeated(start, piece, count, end=""):
    return lambda path: path.write_text(start + piece * count + end)


def claiming(name, member, size):
    """A zip with one member that says that it unpacks to `size` bytes, and enough filling for that to be possible."""

    def write(path):
        with zipfile.ZipFile(io.BytesIO(clean_inputs()[name][0])) as old, zipfile.ZipFile(path, "w") as new:
            for each in old.namelist():
                new.writestr(each, old.read(each))
            new.writestr("filling", bytes(size // 1000))
            new.getinfo(member).file_size = size

    return write


def huge_array(path):
    stream = io.BytesIO()
    npy.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    with zipfile.ZipFile(STORED / "sweep.condyle") as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, stream.getvalue() if name == "raw.npy" else old.read(name))


def huge_picture(path):
    clean, header = clean_inputs()["silhouette.png"][0], b"IHDR" + struct.pack(">II5B", 9000, 9000, 8, 0, 0, 0, 0)
    path.write_bytes(clean[:12] + header + struct.pack(">I", zlib.crc32(header)) + clean[33:])


def vtp_bomb(path):
    """It states three points, and its array unpacks to 2,000 MB."""
    packer = zlib.compressobj()
    start, more = (packer.compress(bytes(10**6)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    packed = start + more * 1999
    points = '<Points><DataArray type="Float32" format="appended" offset="0"/></Points>'
    xml = VTP.format(3, 0) + points + '</Piece></PolyData><AppendedData encoding="raw">_'
    path.write_bytes(xml.encode() + struct.pack("<4I", 1, 36, 36, len(packed)) + packed)


def glb_of(**changes):
    return lambda path: path.write_bytes(glb(**changes))


VTP = '<VTKFile type="PolyData" compressor="vtkZLibDataCompressor"><PolyData>'
VTP += '<Piece NumberOfPoints="{}" NumberOfPolys="{}">\n'
VTK = "# vtk DataFile Version 4.2\n\nBINARY\nDATASET POLYDATA\n"
ENTITIES = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
CHECK, VOLUME, SWEEP = ["check", "{}"], ["volume", "{}"], ["sweep", JOINT, "-o", "out"]
SCORE = ["score", JOINT, "--poses", "{}", "-o", "out"]
PGLS = ["pgls", "data.csv", "{}", "--x", "x", "--y", "y"]
CASES = {
    "faces.ply": (CHECK, repeated(PLY.format(3, 20_000_001), "", 0), "20,000,000 triangles"),
    "vertices.ply": (CHECK, repeated(PLY.format(10**15, 1), "", 0), "60,000,000 vertices"),
    "hollow.ply": (CHECK, repeated(PLY.format(60_000_000, 20_000_000), "", 0), "shorter than its header says"),
    "corners.ply": (CHECK, sparse(PLY.format(0, 1).encode() + b"\xff" * 4, 1000), "shorter than its header says"),
    "faces.stl": (CHECK, sparse(bytes(80) + struct.pack("<I", 20_000_001), 84 + 50 * 20_000_001), "20,000,000 tri"),
    "faces.obj": (CHECK, repeated("v 0 0 0\n", "f 1\n", 20_000_001), "20,000,000 triangles"),
    "corners.obj": (CHECK, repeated("v 0 0 0\nf", " 1", 10_001, "\n"), "10,000 corners"),
    "faces.vtp": (CHECK, sparse((VTP.format(3, 20_000_001) + "\n" * 2**23).encode(), 2 * 10**9), "20,000,000 tri"),
    "bomb.vtp": (CHECK, vtp_bomb, "not of the size that it states"),
    "entities.vtp": (CHECK, repeated(f'<!DOCTYPE a [<!ENTITY e0 "0 0 0">{ENTITIES}]><a>&e10;</a>', "", 0), "damaged"),
    "faces.vtk": (CHECK, sparse(f"{VTK}POLYGONS 20000001 80000004\n".encode(), 2 * 10**9), "20,000,000 triangles"),
    "hollow.vtk": (CHECK, repeated(f"{VTK}POINTS 60000000 double\n", "", 0), "shorter than its header says"),
    "faces.off": (CHECK, repeated("OFF\n3 20000001 0\n", "", 0), "20,000,000 triangles"),
    "copies.glb": (
        CHECK,
        glb_of(accessors=[POSITIONS, INDICES | {"count": 30_000}], nodes=[{"mesh": 0}] * 2_001),
        "20,000,000 triangles",
    ),
    "hollow.glb": (CHECK, glb_of(accessors=[POSITIONS, INDICES, {"count": 10**12}]), "shorter than its header says"),
    "large.ply": (CHECK, sparse(b"ply\n", 6_000_000_001), "6,000 MB"),
    "rows.csv": (SCORE, repeated("fe,abad,lar\n", "0,0,0\n", 10_000_101), "10,000,000 rows"),
    "columns.csv": (SCORE, repeated("fe,abad,lar", ",x", 5_000, "\n0,0,0\n"), "5,000 columns"),
    "cells.csv": (SCORE, repeated("fe,abad,lar" + ",x" * 4_000 + "\n", "0,0,0\n", 1_000_000), "200,000,000 cells"),
    "large.csv": (SCORE, sparse(b"fe\n", 1_000_000_001), "1,000 MB"),
    "bomb.xlsx": (SCORE, claiming("poses.xlsx", "xl/worksheets/sheet1.xml", 2 * 10**9), "1,000 MB"),
    "bomb.condyle": (VOLUME, claiming("sweep.condyle", "raw.npy", 4_100_000_000), "4,000 MB"),
    "hollow.condyle": (VOLUME, huge_array, "does not hold the plain numbers"),
    "deep.tre": (PGLS, repeated("", "(", 10_000_000), "the limit is 10,000"),
    "many.tre": (PGLS, repeated("", "(a:1,b:1,c:1);\n", 1_000_001), "2,000,000 tips"),
    "large.toml": (["sweep", "{}", "-o", "out"], repeated("", "[", 1_000_001), "1 MB"),
    "deep.toml": (["sweep", "{}", "-o", "out"], repeated("x = ", "[", 900_000), "not valid TOML"),
    "large.png": (["mass", "{}", "{}", "--length", "2"], huge_picture, "50,000,000 pixels"),
    "rotations": ([*SWEEP, "--step", "0.01"], None, "at most 25,000,000"),
    "budget": (["search", JOINT, "-o", "out", "--budget", "25000001"], None, "25,000,000"),
}


def refusal(arguments, folder, monkeypatch):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    # Each thread of the linear algebra library reserves memory of its own.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    command = [sys.executable, "-m", "condyle", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, preexec_fn=cap, capture_output=True, text=True)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1, done.stderr
    assert not list(folder.glob("out*"))
    return done.stderr


@pytest.mark.parametrize("name", CASES)
def test_past_a_limit_there_is_one_clear_refusal(name, tmp_path, monkeypatch):
    arguments, write, cause = CASES[name]
    if write:
        write(tmp_path / name)
    try:
        assert cause in refusal([name if each == "{}" else each for each in arguments], tmp_path, monkeypatch)
    finally:
        (tmp_path / name).unlink(missing_ok=True)


def test_a_sweep_of_too_many_configurations_is_refused(tmp_path, monkeypatch):
    condyle.save_joint(slabs(prism=Prism((1, 3), (-1, 1), (-1, 1), 41)), joint := tmp_path / "joint.toml")
    message = refusal(["sweep", joint, "-o", "out", "--step", "1"], tmp_path, monkeypatch)
    assert f"{360 * 180 * 360 * 41**3:,} configurations" in message


def test_a_scan_of_five_million_triangles_loads(tmp_path):
    side = 1583
    x, y = np.divmod(np.arange(side * side), side)
    corner = np.flatnonzero((x < side - 1) & (y < side - 1))[:, None]
    faces = np.r_[corner + np.array([0, side, side + 1]), corner + np.array([0, side + 1, 1])]
    write_ply(tmp_path / "scan.ply", Mesh(np.c_[x, y, 0 * x], faces))
    scan = read_mesh(tmp_path / "scan.ply")
    (tmp_path / "scan.ply").unlink()
    assert len(scan.faces) > 5_000_000
    assert np.array_equal(scan.faces, faces) and np.array_equal(scan.vertices[:, 0], x)
