"""What the pages name exists: links, tests, folders, types and commands."""

import re
import runpy

import pytest
from support import markdown
from support.programs import SOURCE, output_of

ARCHITECTURE = "docs/architecture.md"


def links(page):
    """The file and the anchor of each relative link."""
    targets = re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", markdown.prose(page))
    return [(((SOURCE / page).parent / path).resolve() if path else SOURCE / page, anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", markdown.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def quoted(page, pattern):
    found = {text for text in re.findall(r"`([^`]+)`", markdown.prose(page)) if re.fullmatch(pattern, text)}
    assert found
    return found


@pytest.mark.parametrize("page", markdown.pages())
def test_every_relative_link_resolves(page):
    assert [(file, anchor) for file, anchor in links(page)
            if not (file.exists() and file.is_relative_to(SOURCE)) or anchor and anchor not in anchors(file)] == []


def test_every_guide_and_man_page_is_in_a_table_of_the_readme():
    rows = "\n".join(re.findall(r"^\|.*", markdown.prose("README.md"), re.MULTILINE))
    pages = [*SOURCE.glob("docs/*.md"), *SOURCE.glob("man/*.scd")]
    assert pages and [page for page in pages if f"]({page.relative_to(SOURCE)})" not in rows] == []


@pytest.mark.parametrize("page", ["docs/security.md", "docs/migrating.md"])
def test_every_cited_test_exists(page):
    defined = {name for file in (SOURCE / "test/e2e").rglob("*.py")
               for name in re.findall(r"^ *def (test_\w+)", file.read_text(), re.MULTILINE)}
    assert quoted(page, r"test_\w+") - defined == set()


def test_every_path_in_the_architecture_exists():
    assert [path for path in quoted(ARCHITECTURE, r"[\w.]+/[\w./]*") if not (SOURCE / path).exists()] == []


def test_every_type_in_the_architecture_exists():
    headers = "".join(file.read_text() for folder in ("base", "policy", "proxy", "launcher")
                      for file in (SOURCE / folder).rglob("*.hpp"))
    types = {name.partition("::")[0] for name in quoted(ARCHITECTURE, r"[A-Z]\w+(::\w+)?")}
    assert types - set(re.findall(r"(?:class|struct|using) (?:\[\[\w+\]\] )?(\w+)", headers)) == set()


def test_the_table_of_folders_is_the_one_that_lint_checks():
    section = markdown.prose(ARCHITECTURE).partition("## Folders")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| `(\w+)/` \|.*\|(.*)\|$", section, re.MULTILINE)
    checked = runpy.run_path(str(SOURCE / "test/includes.py"))["MAY_INCLUDE"]
    assert {folder: set(re.findall(r"\w+", others)) for folder, others in rows} == checked


def test_the_architecture_lists_the_commands_of_dev():
    commands = re.findall(r"^  ([a-z-]+) ", output_of(SOURCE / "dev", "--help"), re.MULTILINE)
    assert quoted(ARCHITECTURE, r"\./dev [a-z-]+") == {f"./dev {command}" for command in commands}
