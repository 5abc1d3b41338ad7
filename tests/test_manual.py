import re
from pathlib import Path

import click
from attrs import fields_dict

from hub.cli import command_tree
from hub.settings import Settings
from tests import reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.page(), "run: python -m tests.reference"


def test_the_settings_page_has_exactly_the_settings():
    first_cells = re.findall(r"^\| (`.+?`) \|", (ROOT / "docs" / "settings.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`(\w+)`", "".join(first_cells))) == fields_dict(Settings).keys()


def test_every_link_leads_somewhere_and_the_readme_leads_to_every_page():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https:)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()] == []


def test_every_command_and_option_that_the_manual_shows_exists():
    root, wrong = command_tree(), []
    for page in PAGES:
        for line in re.findall(
            r"(?:^|^\$ |`|uv run )hub ([a-z][^`#|\n]*)", "\n".join(code_of(page)), re.MULTILINE
        ):
            command, words = root, line.partition(" -- ")[0].split()
            while words and words[0] in getattr(command, "commands", ()):
                command = command.commands[words.pop(0)]
            options = {name for each in command.params for name in each.opts + each.secondary_opts} | {
                "--help"
            }
            used = set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words)))
            unknown_word = isinstance(command, click.Group) and words and re.fullmatch("[a-z]+", words[0])
            if used - options or unknown_word:
                wrong.append(f"{page.name}: hub {line}")
    assert wrong == []


def code_of(page):
    """Shell blocks, and code within sentences."""
    found = re.findall(r"```(?:sh|console)\n(.*?)```|```.*?```|`([^`\n]+)`", page.read_text(), re.DOTALL)
    return ["".join(groups) for groups in found]
