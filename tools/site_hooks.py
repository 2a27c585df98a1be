"""MkDocs hooks. The manual links to files in the repository, such as examples, so each of those becomes a page too."""

import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[1]
DOCS, COPIES = ROOT / "docs", Path("repository")
_LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#]+")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = DOCS.rglob("*.md")
    linked = {(page.parent / link).resolve() for page in pages for link in _LINK.findall(page.read_text("utf-8"))}
    # One that is missing is left for MkDocs to report.
    for path in sorted(each for each in linked if each.exists() and not each.is_relative_to(DOCS)):
        files.append(File.generated(config, _in_site(path).as_posix(), content=_as_page(path)))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    place = Path(page.file.src_uri)
    source = ROOT / place.relative_to(COPIES) if place.is_relative_to(COPIES) else DOCS / place
    if not source.exists():  # A listing of code, which has no links.
        return markdown
    return _LINK.sub(
        lambda link: os.path.relpath(_in_site((source.parent / link[0]).resolve()), place.parent), markdown
    )


def _in_site(path: Path) -> Path:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS)
    return COPIES / f"{str(path.relative_to(ROOT)).removesuffix('.md')}.md"


def _as_page(path: Path) -> str:
    if path.suffix == ".md":
        return path.read_text("utf-8")
    files = sorted(path.glob("*.py")) if path.is_dir() else [path]
    listings = (f'````{each.suffix[1:]} title="{each.name}"\n{each.read_text("utf-8")}````' for each in files)
    return "\n\n".join([f"# `{path.relative_to(ROOT)}`", *listings])
