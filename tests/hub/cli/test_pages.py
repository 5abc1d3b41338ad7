import re
import shlex
from pathlib import Path

import click
import pytest

from hub.cli import command_tree

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("page", ["quickstart.md", "client.md", "runs.md"])
def test_every_command_in_a_page_parses(page):
    lines = re.findall(r"^hub ([^|<#\n]+)", (DOCS / page).read_text(), re.MULTILINE)
    assert lines
    for line in lines:
        command, words = command_tree(), shlex.split(line)
        while isinstance(command, click.Group):
            command = command.commands[words.pop(0)]
        command.make_context(line, words)
