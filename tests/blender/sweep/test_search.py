import bpy
import numpy as np
import pytest

import condyle
from condyle._blender.joint import joints, live, pose, records
from condyle._blender.results import pose_map


@pytest.mark.filterwarnings("ignore::condyle.CondyleWarning")
def test_a_hip_is_refitted_scored_live_and_searched_from_its_pose(fresh_scene, tmp_path):
    bpy.ops.condyle.load_sample(sample="hip")
    record = records.required(fresh_scene)
    bpy.ops.condyle.fit_frames()
    pose.set_configuration(record, np.array([10.0, 0, 5, 0, 0, 0]))
    # Concentric spheres: every ray hits, square on and at the same length.
    assert live.state_of(record).raw == pytest.approx(5, abs=0.05)
    fresh_scene.condyle_sweep.workers, fresh_scene.condyle_sweep.folder = 1, str(tmp_path)
    settings = fresh_scene.condyle_search
    settings.budget, settings.start, settings.lar_mode = 600, "pose", "hold"
    settings.tx_mode, settings.tx = "limit", (50, 60)
    with pytest.raises(RuntimeError, match="bounds exclude every pose"):
        bpy.ops.condyle.search()
    settings.tx = (-0.5, 0.5)
    bpy.ops.condyle.search()
    result = condyle.load_result(*tmp_path.glob("generated_hip_search_*.condyle"))
    np.testing.assert_allclose(result.configurations[0], [10, 0, 5, 0, 0, 0], atol=1e-3)
    assert np.ptp(result.rotations[:, 2]) == 0
    assert np.abs(result.configurations[:, 3]).max() <= 0.5
    assert result.notes["agreement"]["agrees"]
    assert len(pose_map.shown().result) == len(result) > 100
    assert joints.joint_of(record).max_raw == result.raw.max()
    bpy.ops.condyle.pose_at_best_cell()
    assert live.state_of(record).raw == pytest.approx(result.raw.max(), abs=0.02)
