"""Downloads the packages of packages.txt and keeps a sample of their docs, changelogs and source as honest text.

Usage: gather.py WORK_FOLDER. Writes packages/NAME.jsonl, one file a row. Nothing in a package is run.
"""

import gettext
import gzip
import io
import json
import random
import re
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PERMISSIVE = re.compile(r"\(?(MIT|ISC|Apache-2\.0|BSD-[23]-Clause|0BSD|CC0-1\.0|Unlicense|BlueOak-1\.0\.0)\b")
KINDS = {
    "changelog": re.compile(r"(?i)(^|/)(change(log|s)|history|news|release)[^/]*$"),
    "docs": re.compile(r"\.(mdx?|rst|txt|html)$"),
    "translations": re.compile(r"\.mo$"),
    "source": re.compile(r"\.([cm]?[jt]s|tsx|py|json|ya?ml)$"),
}
SKIPPED = re.compile(r"(?i)node_modules/|licen[cs]e|copyright|\.min\.|\.map$|index\.html$")
CHARS_PER_KIND = {"changelog": 150_000, "docs": 500_000, "translations": 1_500_000, "source": 200_000}
# Training keeps only the passages that are hard, so it can sift more.
TIMES_AS_MUCH = {"train": 3, "calibrate": 1, "measure": 4}
LONGEST_FILE = 100_000


def download(registry, package, folder):
    """The package's files, by name. Raises if an npm package's licence is not permissive."""
    run = lambda *command: subprocess.run(command, cwd=folder, check=True, capture_output=True).stdout
    if registry == "debian":
        run("apt-get", "download", package)
        archive = run("dpkg-deb", "--fsys-tarfile", next(folder.glob("*.deb")))
    else:
        run("npm", "pack", "--ignore-scripts", package)
        archive = next(folder.glob("*.tgz")).read_bytes()
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        files = {member.name: tar.extractfile(member).read() for member in tar if member.isfile()}
    if registry != "debian":
        manifest = min((name for name in files if name.endswith("/package.json")), key=len)
        if not PERMISSIVE.match(licence := str(json.loads(files[manifest]).get("license"))):
            raise ValueError(f"The licence of {package} is {licence}")
    return files


def text_of(name, data):
    if name.endswith(".mo"):
        return "\n".join(gettext.GNUTranslations(io.BytesIO(data))._catalog.values()).partition("\n\n")[2]
    return (gzip.decompress(data) if name.endswith(".gz") else data).decode(errors="replace")


def sample(files, use):
    """Rows of each kind, in a fixed random order, until that kind has its share. Measuring keeps every document, uncut."""
    is_whole = use == "measure"
    left = dict(CHARS_PER_KIND)
    for name in random.Random(1).sample(sorted(files), len(files)):
        kind = next((kind for kind, pattern in KINDS.items() if pattern.search(name.removesuffix(".gz"))), None)
        if not kind or SKIPPED.search(name) or (left[kind] <= 0 and not (is_whole and kind != "source")):
            continue
        text = text_of(name, files[name])[: None if is_whole else LONGEST_FILE]
        is_minified = len(text) > 300 * (text.count("\n") + 1)
        if len(text) > 200 and not is_minified:
            left[kind] -= len(text) / TIMES_AS_MUCH[use]
            yield {"category": kind, "file": name, "text": text}


def main(out):
    out.mkdir(parents=True, exist_ok=True)
    for line in (Path(__file__).parent / "packages.txt").read_text().splitlines()[1:]:
        use, registry, package = line.split()
        target = out / f"{package.replace('/', '+')}.jsonl"
        if target.exists():
            continue
        with tempfile.TemporaryDirectory() as folder:
            rows = list(sample(download(registry, package, Path(folder)), use))
        about = {"package": package, "use": use}
        target.write_text("".join(json.dumps(about | row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "packages")
