"""`condyle archive` and `condyle verify`: a study in one file, and checking it."""

import argparse
import json
from pathlib import Path

from ...._blender.command import is_blend
from ...arguments import Commands, add_engine, read_joint


def add(commands: Commands) -> None:
    archive = commands.add_parser("archive", help="write joints, results, figures and reports as one zip file")
    files = "joint files, their .condyle results, and after a joint a table of its measured poses"
    archive.add_argument("files", metavar="FILE", type=Path, nargs="+", help=files)
    archive.add_argument("-o", "--output", metavar="STUDY.zip", type=Path, required=True)
    archive.add_argument("--threshold", metavar="SCORE", type=float, default=95, help="a high score; default: 95")
    verify = commands.add_parser("verify", help="check an archive's files, and work its numbers out again")
    verify.add_argument("archive", metavar="ARCHIVE", type=Path, help="the zip file, or its unpacked folder")
    rows = verify.add_mutually_exclusive_group()
    rows.add_argument(
        "--rows", metavar="N", type=int, default=1000, help="poses to score again; default: 1000 a result"
    )
    rows.add_argument("--all", action="store_true", help="score every pose again")
    add_engine(verify)
    for parser, run in ((archive, run_archive), (verify, run_verify)):
        parser.add_argument("--json", action="store_true", help="print the outcome as JSON")
        parser.set_defaults(run=run)


def run_archive(args: argparse.Namespace) -> None:
    from ...._api.publishing.archives import archive

    items = [read_joint(path, None) if is_blend(path) else path for path in args.files]
    found = archive(items, args.output, threshold=args.threshold)
    print(json.dumps(found) if args.json else f"{args.output}: {len(found['files'])} files and their checksums")


def run_verify(args: argparse.Namespace) -> int:
    from ...._api.publishing.verification import sentences_of, verify

    found = verify(args.archive, rows=None if args.all else args.rows, engine=args.engine)
    print(json.dumps(found) if args.json else "\n".join(sentences_of(found)))
    return int(not found["passed"])
