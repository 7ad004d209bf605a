"""Soft tissue and other bones in joint files, fingerprints and mirrors."""

from dataclasses import replace

import numpy as np
import pytest

from condyle import CondyleError, CondyleWarning, load_joint, save_joint
from condyle._joints.joint import Calibration
from condyle._joints.prism import Prism
from condyle._joints.similarity import are_similar, mirrored
from condyle._joints.tissue import Gap, Ligament
from shapes import box, slabs

BANDS = (Ligament("medial", (-1, 0, -8), (1, 0, -4), 7.5), Ligament('a "b"', (-2, 8, 0), (2, 4, 0), 9, wrap=True))
LIGAMENT = '\n[[ligament]]\nname = "MCL"\nproximal = [-1, 0, -8]\ndistal = [1, 0, -4]\nmax_length = 7\n'


def full():
    joint = slabs(gap=Gap(0.5, 2.5), ligaments=BANDS)
    return replace(joint, distal=replace(joint.distal, others=(box([1, 5, 0], [3, 6, 1]), box([1, 7, 0], [3, 8, 1]))))


def loaded_with(tmp_path, text):
    save_joint(slabs(), path := tmp_path / "joint.toml")
    path.write_text(path.read_text() + text)
    return load_joint(path)


def test_a_joint_file_keeps_them_all(tmp_path):
    save_joint(joint := full(), path := tmp_path / "joint.toml")
    # As a Windows user would type them.
    (tmp_path / "new").mkdir()
    (tmp_path / "distal_other_2.ply").rename(tmp_path / "new" / "fibula.ply")
    path.write_text(path.read_text().replace("distal_other_2", "new\\fibula"))
    again = load_joint(path)
    assert (again.gap, again.ligaments, again.fingerprint) == (joint.gap, BANDS, joint.fingerprint)
    assert tmp_path / "new" / "fibula.ply" in again.sources


def test_the_fingerprint_names_every_limit_but_no_name_or_order():
    joint = full()
    others = [
        replace(joint, gap=Gap(0.6, 2.5)),
        replace(joint, gap=Gap(0.5, None)),
        replace(joint, distal=replace(joint.distal, others=joint.distal.others[:1])),
        replace(joint, ligaments=BANDS[:1]),
        *(
            replace(joint, ligaments=(replace(BANDS[0], **change), BANDS[1]))
            for change in ({"max_length": 7.6}, {"wrap": True}, {"proximal": (-1, 1, -8)}, {"distal": (1, 1, -4)})
        ),
    ]
    assert len({each.fingerprint for each in (joint, slabs(), *others)}) == len(others) + 2
    assert not any(are_similar(each, joint) for each in others)
    assert replace(joint, ligaments=(replace(BANDS[1], name="new"), BANDS[0])).fingerprint == joint.fingerprint
    assert slabs(gap=Gap(0, None)).fingerprint == slabs().fingerprint


def test_a_mirror_takes_them_along_and_a_scale_must():
    joint, flip = replace(full(), calibration=Calibration(5.0)), np.diag([1.0, -1, 1, 1])
    other = mirrored(joint, *((bone.mesh.transformed(flip), flip) for bone in (joint.proximal, joint.distal)))
    assert (other.max_raw, other.gap, other.ligaments[1].proximal) == (5, joint.gap, (-2, -8, 0))
    assert other.distal.others[0].vertices[:, 1].max() == -5
    twice = np.diag([2.0, 2, 2, 1])
    bones = {
        role: replace(
            bone,
            mesh=bone.mesh.transformed(twice),
            patches={name: patch.transformed(twice) for name, patch in bone.patches.items()},
            others=[each.transformed(twice) for each in bone.others],
        )
        for role, bone in (("proximal", joint.proximal), ("distal", joint.distal))
    }
    bands = [each.moved(twice, twice, 2) for each in BANDS]
    larger = replace(joint, **bones, prism=Prism(*2 * joint.prism.bounds.T, 3), ligaments=bands)
    assert not are_similar(larger, joint)
    assert are_similar(replace(larger, gap=Gap(1, 5)), joint)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gap]\nleast = 2\nmost = 1.5", "the least gap, 2, is above the largest, 1.5"),
        ("[gap]\nleast = -1", "`least` must be a length of 0 or more, not -1"),
        ("[gap]\nmost = nan", "`most` must be a length above 0"),
        ("[gap]\nlargest = 1", "unknown key `largest` in .gap."),
        (LIGAMENT.replace("[1, 0, -4]", "[1, 0, -104]"), "the distal attachment of the ligament MCL is 100 mm off its"),
        (LIGAMENT.replace("[1, 0, -4]", "[1, 0]"), r"`distal` in ..ligament.. MCL must be 3 numbers"),
        (LIGAMENT.replace("[1, 0, -4]", "[1, 0, inf]"), "distal attachment of the ligament MCL must be 3 finite"),
        (LIGAMENT.replace("= 7", "= 0"), "the largest length of MCL must be a length above 0"),
        (LIGAMENT.replace("max_length = 7", ""), "`max_length` is missing in ..ligament.. MCL"),
        (LIGAMENT.replace("[[ligament]]", "[ligament]"), "in double brackets"),
        (LIGAMENT * 2, "two ligaments are named MCL"),
        (LIGAMENT * 501, "501 ligaments, over the limit of 500"),
    ],
    ids=lambda value: value[:20],
)
def test_a_slip_gets_one_message_that_names_it(tmp_path, text, message):
    with pytest.raises(CondyleError, match=message):
        loaded_with(tmp_path, "\n" + text)


def test_an_attachment_a_little_off_its_bone_is_used_with_a_warning(tmp_path):
    with pytest.warns(CondyleWarning, match="the distal attachment of the ligament MCL is 6 mm off its bone"):
        assert loaded_with(tmp_path, LIGAMENT.replace("[1, 0, -4]", "[1, 0, -10]")).ligaments[0].distal == (1, 0, -10)
