"""The project's Markdown pages, and the fenced blocks in them."""

import re
from dataclasses import dataclass

from .programs import SOURCE

FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    language: str
    file: str  # The word after the language: the file that the reader is to save it as.
    text: str


def pages():
    """Every page, named from the root."""
    folders = [path for path in SOURCE.iterdir() if path.is_dir() and not path.name.startswith((".", "build"))]
    found = [*SOURCE.glob("*.md"), *(page for folder in folders if folder.name != "subprojects"
                                     for page in folder.rglob("*.md") if "node_modules" not in page.parts)]
    return sorted(str(page.relative_to(SOURCE)) for page in found)


def blocks(page):
    return [Block(*parts) for parts in FENCE.findall((SOURCE / page).read_text())]


def prose(page):
    return FENCE.sub("", (SOURCE / page).read_text())
