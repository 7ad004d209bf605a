SET_UP = """
for obj in list(bpy.data.objects):
    bpy.data.objects.remove(obj)
bpy.ops.condyle.load_sample(sample="shoulder")
scene = bpy.context.scene
scene.condyle_sweep.workers, scene.condyle_sweep.folder, scene.condyle_search.budget = 1, folder, 3000
sweeps, pose_map = module("_blender.sweep.sweeps"), module("_blender.results.pose_map")
"""


def test_the_shoulder_is_searched_from_the_sweep_panel(window, tmp_path):
    window.run(SET_UP, folder=str(tmp_path))
    window.open_tab()
    window.open_panel("Sweep", alone=True)
    window.open_panel("Search Without a Grid", alone=False)
    window.click("use_min_overlap")
    window.click("condyle.search")
    window.wait("not sweeps.listed()[0].pending", timeout=300)
    assert window.run("sweeps.listed()[0].state.value") == "Finished"
    assert window.run("float(pose_map.shown().result.subscores[:, 0].min())") >= 0.5
    assert any("poses are viable" in text for text in window.texts())
