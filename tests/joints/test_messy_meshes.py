"""A messy mesh gives the clean mesh's score or a message, never another score."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh

import condyle
from condyle import CondyleError
from condyle._engines import create_engine
from condyle._files.meshes.mesh_file import read_mesh
from condyle._geometry.mesh import Mesh, joined
from condyle._geometry.topology import flipped
from condyle._joints.bone import Bone
from shapes import bone, box, facing, joint_of, rugged, slabs

POSES = [[0, 0, 0, 3.5, 0, 0], [10, 5, -20, 4, 1, 0.5], [-25, -8, 40, 4.4, -1, 0], [0, 0, 0, 0, 0, 0]]


def soup(mesh):
    return Mesh(mesh.triangles.reshape(-1, 3), np.arange(3 * len(mesh.faces)))


def with_flat_faces(mesh):
    a, b = mesh.triangles[::5, 0], mesh.triangles[::5, 1]
    flat = np.stack([a, b, (a + b) / 2], axis=1).astype(np.float32).reshape(-1, 3)
    flat = np.where(np.arange(len(flat))[:, None] % 3 == 2, flat, np.stack([a, b, b], axis=1).reshape(-1, 3))
    return joined(mesh, Mesh(flat, np.arange(len(flat))), Mesh(mesh.vertices, mesh.faces[:4, [0, 1, 1]]))


DEFECTS = {
    "inside out": lambda mesh: Mesh(mesh.vertices, mesh.faces[:, ::-1]),
    "mixed winding": lambda mesh: flipped(mesh, np.arange(len(mesh.faces)) % 5 < 3),
    "doubled faces": lambda mesh: Mesh(mesh.vertices, np.r_[mesh.faces[::3, ::-1], mesh.faces, mesh.faces[::2]]),
    "zero-area faces": with_flat_faces,
    "unwelded": soup,
    "unwelded and rounded apart": lambda mesh: Mesh(
        soup(mesh).vertices + np.random.default_rng(0).normal(0, 1e-9, (3 * len(mesh.faces), 3)), soup(mesh).faces
    ),
    "loose vertices": lambda mesh: Mesh(np.r_[mesh.vertices, [[0, 0, 0], [50, 0, 0]]], mesh.faces),
}


def with_meshes(joint, change, *, patches=True):
    def changed(bone):
        return Bone(change(bone.mesh), {k: change(p) if patches else p for k, p in bone.patches.items()}, bone.frame)

    return replace(joint, proximal=changed(joint.proximal), distal=changed(joint.distal))


@pytest.mark.parametrize("patches", [True, False], ids=["everywhere", "bones only"])
@pytest.mark.parametrize("defect", DEFECTS)
def test_a_defect_leaves_the_score_alone(engine_name, defect, patches):
    clean = create_engine(rugged(3), engine_name).score(POSES)
    assert clean.viable.tolist() == [True, True, True, False]
    messy = create_engine(with_meshes(rugged(3), DEFECTS[defect], patches=patches), engine_name).score(POSES)
    np.testing.assert_allclose(messy.subscores, clean.subscores, rtol=0, atol=1e-7)


@pytest.mark.parametrize("kind", ["obj", "stl", "stl_ascii", "ply_ascii"])
def test_every_mesh_format_gives_the_same_score(kind, tmp_path):
    def through_a_file(mesh):
        path, stored = tmp_path / f"mesh.{kind[:3]}", trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        stored.export(path, **{"encoding": "ascii"} if kind == "ply_ascii" else {"file_type": kind})
        return read_mesh(path)

    expected, found = (condyle.score(joint, POSES[:3]) for joint in (rugged(3), with_meshes(rugged(3), through_a_file)))
    np.testing.assert_allclose(found.raw, expected.raw, rtol=0, atol=1e-5)


def test_obj_faces_may_be_polygons_with_normals_materials_and_relative_indices(tmp_path):
    path = tmp_path / "square.obj"
    path.write_text(
        "mtllib gone.mtl\no a\nv 0 0 0\nv 2 0 0\nv 2 1 0\nv 0 1 0\nvn 0 0 1\nusemtl x\nf 1//1 2//1 3//1 4//1\n"
        "o b\nusemtl y\nv 0 0 5\nv 1 0 5\nv 0 1 5\nf -3 -2 -1\n"
    )
    mesh = read_mesh(path)
    assert mesh.areas.sum() == pytest.approx(2.5)
    assert (mesh.face_normals == [0, 0, 1]).all()


def with_patches(joint, role, **patches):
    old = getattr(joint, role)
    return replace(joint, **{role: Bone(old.mesh, {**old.patches, **patches}, old.frame)})


@pytest.mark.parametrize("role", ["proximal", "distal"])
def test_a_bad_patch_is_named(role):
    joint = slabs(kind="mtp")
    medial, lateral = getattr(joint, role).patches.values()
    cases = {
        f"the {role} lateral patch is empty": {"lateral": lateral.subset([])},
        f"the {role} medial patch lies off its bone": {
            "medial": Mesh(medial.vertices + np.array([1, 0, 0]), medial.faces)
        },
        f"the {role} medial and lateral patches are swapped": {"medial": lateral, "lateral": medial},
        f"the {role} medial and lateral patches are the same": {"lateral": medial},
    }
    for message, patches in cases.items():
        with pytest.raises(CondyleError, match=message):
            condyle.score(with_patches(joint, role, **patches), POSES)


def test_patches_that_contradict_the_side_are_questioned():
    with pytest.warns(condyle.CondyleWarning, match="check the side"):
        condyle.score(slabs(kind="mtp", side="left"), [[0, 0, 0]])


def test_a_bowl_with_no_thickness_is_refused_rather_than_filled():
    tray = box([-1, -2, -2], [0, 2, 2], 2)
    bowl = tray.subset(~facing(tray, 1))
    bowl = Mesh(bowl.vertices, bowl.faces[:, ::-1])
    with pytest.raises(CondyleError, match="open sheet"):
        condyle.score(joint_of(bone(bowl, patch=facing(bowl, 1)), bone(tray, patch=[0])), POSES)
