"""What each release left in users' hands. An archive here is never edited, and each release adds its own.

`<commit>.tar.xz` holds that commit's `README.md`, `docs/` and `examples/`, and under `runs/` folders that it wrote:

    builtin         the expert on debug-robocasa365, with a video
    builtin-policy  a factory in a file, with a made-up key and an absolute path among its arguments
    fallow          the expert on fallow-lid
    official        the random policy in RoboCasa itself, on placeholder assets
    live-lid/-pan   two different live models of one class, each on one Fallow task
"""

import tarfile
from pathlib import Path

RELEASES = sorted(Path(__file__).parent.glob("*.tar.xz"))


def unpack(release, part, folder):
    """Writes the release's `runs` or `examples` into `folder`, and returns its path there."""
    with tarfile.open(release) as archive:
        archive.extractall(folder, [each for each in archive if each.name.startswith(part)], filter="data")
    return Path(folder, part)


def manual(release):
    """Each page's text, by its name."""
    with tarfile.open(release) as archive:
        pages = (each for each in archive if each.name.endswith(".md"))
        return {Path(page.name).stem: archive.extractfile(page).read().decode() for page in pages}
