"""The two yardsticks: Embree with FCL, the fastest ready-made route, and BVHTree as it is usually scripted.

Both try every translation of a rotation, on one core. Neither looks for one bone lying wholly inside the other.
"""

import numpy as np

from condyle._joints.pose import prism_matrices, rotation_matrices
from condyle._joints.score import raw_of, subscores_of


class Peer:
    """Subclasses give `collides` and `faces_hit`."""

    def __init__(self, joint):
        self.joint = joint
        proximal, distal = joint.in_frames
        self.fixed, self.mobile = proximal.solid.mesh, distal.solid.mesh
        source, target = (distal, proximal) if joint.rays_from == "distal" else (proximal, distal)
        self.sources, self.targets = source.patches, target.patches
        self._rays = np.array([len(patch.vertices) for patch in self.sources])
        self._planes = [_planes(patch) for patch in self.targets]

    def best_raw(self, rotation):
        turn = rotation_matrices(rotation)
        offsets = self.joint.prism.translations @ prism_matrices(rotation, turning=self.joint.turning).T
        offsets = offsets[[not self.collides(turn, offset) for offset in offsets]]
        if not len(offsets):
            return np.nan
        if self.joint.rays_from == "proximal":
            turn, offsets = turn.T, -offsets @ turn
        sums = np.stack([self._hit_sums(side, turn, offsets) for side in range(len(self.sources))], axis=1)
        return raw_of(*subscores_of(sums, self._rays).T, self.joint.formula == "alternative").max()

    def _hit_sums(self, side, turn, offsets):
        source, (corners, normals, first_normals, blends) = self.sources[side], self._planes[side]
        origins = (offsets[:, None] + source.vertices @ turn.T).reshape(-1, 3)
        directions = np.tile(source.vertex_normals @ turn.T, (len(offsets), 1))
        faces = self.faces_hit(side, origins, directions)
        hit = np.flatnonzero(faces >= 0)
        faces, origins, directions = faces[hit], origins[hit] - corners[faces[hit]], directions[hit]
        facing = np.einsum("ij,ij->i", normals[faces], directions)
        lengths = -np.einsum("ij,ij->i", normals[faces], origins) / facing
        blended = first_normals[faces] + np.einsum("ni,nij->nj", origins + lengths[:, None] * directions, blends[faces])
        cosines = -np.einsum("ij,ij->i", blended, directions) / np.linalg.norm(blended, axis=1)
        terms, which = (1, lengths, lengths**2, np.arccos(cosines.clip(0, 1))), hit // len(source.vertices)
        return np.stack([np.bincount(which, (facing < 0) * term, len(offsets)) for term in terms], axis=1)


def _planes(patch):
    corners, shading = patch.triangles, patch.vertex_normals[patch.faces]
    blends = np.linalg.pinv(corners[:, 1:] - corners[:, :1]) @ (shading[:, 1:] - shading[:, :1])
    return corners[:, 0], patch.face_normals, shading[:, 0], blends


class EmbreeAndFCL(Peer):
    label = "Embree + FCL"

    def __init__(self, joint):
        import fcl
        from embreex.mesh_construction import TriangleMesh
        from embreex.rtcore_scene import EmbreeScene

        super().__init__(joint)
        self._fcl, self._scenes = fcl, [EmbreeScene() for _ in self.targets]
        for scene, patch in zip(self._scenes, self.targets, strict=True):
            TriangleMesh(scene, patch.vertices.astype(np.float32), patch.faces.copy())
        self._still, self._moved = self._solid(self.fixed), self._solid(self.mobile)

    def _solid(self, mesh):
        model = self._fcl.BVHModel()
        model.beginModel(len(mesh.vertices), len(mesh.faces))
        model.addSubModel(mesh.vertices.copy(), mesh.faces.copy())
        model.endModel()
        return self._fcl.CollisionObject(model)

    def collides(self, turn, offset):
        self._moved.setTransform(self._fcl.Transform(turn, offset))
        return bool(self._fcl.collide(self._still, self._moved))

    def faces_hit(self, side, origins, directions):
        return self._scenes[side].run(origins.astype(np.float32), directions.astype(np.float32))


class PlainBVHTree(Peer):
    label = "plain BVHTree script"

    def __init__(self, joint):
        from condyle._engines.bvhtree.trees import BVHTree, tree_of

        super().__init__(joint)
        self._from_polygons, self._mobile_faces = BVHTree.FromPolygons, self.mobile.faces.tolist()
        self._still, *self._patches = (tree_of(mesh.vertices, mesh.faces) for mesh in (self.fixed, *self.targets))

    def collides(self, turn, offset):
        placed = (self.mobile.vertices @ turn.T + offset).tolist()
        return len(self._still.overlap(self._from_polygons(placed, self._mobile_faces, all_triangles=True))) > 0

    def faces_hit(self, side, origins, directions):
        cast = self._patches[side].ray_cast
        faces = (
            cast(origin, direction)[2] for origin, direction in zip(origins.tolist(), directions.tolist(), strict=True)
        )
        return np.array([-1 if face is None else face for face in faces])
