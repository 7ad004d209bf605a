"""Make a release folder: every zip, the wheel, checksums, and the index of a static Blender extension repository."""

import argparse
import hashlib
import json
import subprocess
import sys
import tomllib
from html import escape
from pathlib import Path
from urllib.parse import urlencode

from build_extension import CACHE, NUMPY, PLATFORMS, RELEASED, ROOT, BuildError, build

PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>Condyle {version}</title>
<style>
body {{ font: 16px/1.5 sans-serif; margin: 2em auto; max-width: 44em; padding: 0 1em }}
th, td {{ padding: 0.3em 1.5em 0.3em 0; text-align: left }}
</style>
<h1>Condyle {version}</h1>
<p>{tagline}.
<p>Drag the link for your system into Blender's window. Blender offers to add this repository; drag the link again to
install. Updates then appear in Preferences, under Get Extensions.
<table>
<tr><th>System<th>Blender<th>Link<th>Size
{rows}
</table>
<p><a href="SHA256SUMS">Checksums</a>
"""
BLENDERS = {"3.11": "4.3 to 5.0", "3.13": "5.1 and later"}


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def write_index(folder: Path, zips: dict[tuple[str, str], Path]) -> list[Path]:
    """Every address is relative, so the folder may be served from anywhere."""
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
    entries, rows = [], []
    for (platform, python), path in zips.items():
        size, fits = path.stat().st_size, {"platforms": [platform], "python_versions": [python]}
        archive = {"archive_url": f"./{path.name}", "archive_size": size, "archive_hash": f"sha256:{digest(path)}"}
        entries.append(manifest | fits | archive)
        query = {"repository": "./index.json", "blender_version_min": manifest["blender_version_min"]}
        link = escape(f"./{path.name}?{urlencode(query | fits, doseq=True)}")
        blender = f"{BLENDERS.get(python, 'any')} (Python {python})"
        rows.append(f'<tr><td>{platform}<td>{blender}<td><a href="{link}">Condyle</a><td>{size / 1e6:.0f} MB')
    texts = {
        folder / "index.json": json.dumps({"version": "v1", "blocklist": [], "data": entries}, indent=1),
        folder / "index.html": PAGE.format(rows="\n".join(rows), **manifest),
    }
    for path, text in texts.items():
        path.write_text(text, "utf-8")
    return list(texts)


def release(folder: Path, targets: list[tuple[str, str]], cache: Path = CACHE) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise BuildError(f"{folder} is not empty; a release folder holds one release and nothing else")
    zips = {target: build(*target, folder, cache) for target in targets}
    if subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, ROOT]).returncode:
        raise BuildError("pip could not build the wheel")
    files = [*zips.values(), *folder.glob("*.whl"), *write_index(folder, zips)]
    (folder / "SHA256SUMS").write_bytes("".join(f"{digest(path)}  {path.name}\n" for path in files).encode())


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/run.py release", description=__doc__, allow_abbrev=False)
    parser.add_argument("--output", type=Path, default=ROOT / "dist" / "release", metavar="DIR", help="a new folder")
    parser.add_argument("--platform", choices=PLATFORMS, help="only this one")
    parser.add_argument("--python", choices=NUMPY, help="only this one")
    args = parser.parse_args()
    targets = dict.fromkeys((args.platform or platform, args.python or python) for platform, python in RELEASED)
    if not (args.platform and args.python):
        targets = dict.fromkeys(each for each in targets if each in RELEASED)
    try:
        if not targets:
            raise BuildError("blender.org has no such release; give both --platform and --python")
        release(args.output, list(targets))
    except (BuildError, OSError) as error:
        sys.exit(f"release: {error}")
    print(args.output)


if __name__ == "__main__":
    main()
