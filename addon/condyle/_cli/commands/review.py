"""`condyle review`: what is wrong with a rig."""

import argparse
import json
from dataclasses import asdict

from ..arguments import Commands, add_joint, open_joint


def add(commands: Commands) -> None:
    parser = commands.add_parser("review", help="name what is wrong with a joint's patches, frames and prism")
    add_joint(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> None:
    from ..._api.rigging.reviews import opened_and_reviewed
    from ..._joints.pose import DEGREES_OF_FREEDOM
    from ..._rigging.review import NO_PROOF

    found = opened_and_reviewed(lambda: open_joint(args))
    if args.json:
        print(json.dumps(asdict(found)))
        return
    count = len(found.cautions)
    print(f"{args.joint_file}: {count or 'no'} caution{'s' * (count != 1)}")
    for caution in found.cautions:
        print(f"  {caution.kind}: {caution.message}")
    if found.best_configuration:
        pose = zip(DEGREES_OF_FREEDOM, found.best_configuration, strict=True)
        print(f"Best raw found: {found.best_raw:.2f} of 5, at {', '.join(f'{name} {x:.4g}' for name, x in pose)}")
        print(NO_PROOF)
