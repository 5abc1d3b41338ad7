import json
import os
import subprocess
import sys
import unicodedata

import click
import pytest
import trio
from hypothesis import given, strategies
from hypothesis import settings as hypothesis_settings

from hub.cli import command_tree, failures, output, progress
from store.errors import Code, HubError

SLOW_IMPORTS = {
    "trio",
    "quart",
    "hypercorn",
    "httpx2",
    "rich",
    "sqlite3",
    "cattrs",
    "cryptography",
    "yaml",
    "actors",
}


def every_command(group):
    for command in group.commands.values():
        yield command
        if isinstance(command, click.Group):
            yield from every_command(command)


def run_hub(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "hub", *arguments], stderr=subprocess.PIPE, text=True, **options
    )


def test_start_up_imports_nothing_slow():
    program = "import sys, hub.cli; hub.cli.command_tree(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "hub.cli.commands.serve" in loaded
    assert SLOW_IMPORTS.intersection(loaded) == set()


def test_every_command_has_help_and_takes_no_secret_as_an_argument():
    for command in every_command(command_tree()):
        assert command.help, command.name
        with_values = {each.name for each in command.params if not getattr(each, "is_flag", False)}
        assert not {"password", "secret", "token", "credential"} & with_values


async def test_a_usage_error_is_one_line_that_points_to_the_help(cli):
    done = await cli.run("task", "show")
    assert (done.exit_code, done.stdout) == (2, "")
    assert done.stderr == "INVALID_PAYLOAD: Missing argument 'ID'. See `hub task show --help`.\n"


@pytest.mark.parametrize(
    ("error", "start", "status"),
    [
        (
            ExceptionGroup("", [KeyError(), ExceptionGroup("", [HubError(Code.RATE_LIMITED, "A\nb.")])]),
            "RATE_LIMITED: A b.",
            1,
        ),
        (BaseExceptionGroup("", [KeyboardInterrupt()]), "Interrupted", 130),
        (PermissionError(13, "Permission denied", "/data"), "INVALID_PAYLOAD: /data: Permission denied", 1),
        (ValueError("\x1b[2J"), r"INTERNAL_ERROR: ValueError: \x1b[2J", 1),
    ],
)
def test_any_failure_is_one_line(capsys, error, start, status):
    assert failures.report(error) == status
    [line] = capsys.readouterr().err.splitlines()
    assert line.startswith(start)


def test_serving_from_a_folder_that_cannot_be_made_is_one_line(tmp_path):
    (tmp_path / "file").touch()
    done = run_hub("serve", "--bind", "127.0.0.1:0", "--data", tmp_path / "file/data")
    [line] = done.stderr.splitlines()
    assert "Not a directory" in line
    assert done.returncode == 1


async def test_a_reader_that_has_left_ends_the_command_quietly(hub):
    read_end, write_end = os.pipe()
    os.close(read_end)
    environment = os.environ | {"HUB_URL": hub.url, "HUB_TOKEN": hub.admin.token}
    with os.fdopen(write_end) as pipe:
        done = await trio.to_thread.run_sync(lambda: run_hub("whoami", stdout=pipe, env=environment))
    assert done.stderr == ""
    assert done.returncode != 0


@hypothesis_settings(derandomize=True, max_examples=200, database=None)
@given(strategies.text())
def test_any_text_prints_harmlessly_and_json_keeps_it(text):
    assert all(unicodedata.category(character)[0] != "C" for character in output.cell(text))
    with pytest.MonkeyPatch.context() as patch:
        printed = []
        patch.setattr(click, "echo", printed.append)
        output.as_json(text)
    assert printed[0].isprintable()
    assert json.loads(printed[0]) == text


def test_a_table_lines_up_wide_characters_and_keeps_a_row_on_one_line(capsys):
    output.table([{"a": "日本語", "b": "x\ny"}, {"a": "é", "b": None}], {"first": "a", "second": "b"})
    assert capsys.readouterr().out == "FIRST   SECOND\n日本語  x\\ny\né       -\n"


def test_progress_is_drawn_at_a_terminal_with_its_label_as_text(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(progress, "_PATIENCE_SECONDS", 0)
    screen, device = os.openpty()
    drawn = b""
    with (
        os.fdopen(device, "w") as terminal,
        os.fdopen(screen, "rb", 0) as reader,
        monkeypatch.context() as patch,
    ):
        patch.setattr(sys, "stderr", terminal)
        with progress.working("[bold]a file") as advance:
            advance(1, 2)
            while b"50%" not in drawn:
                drawn += reader.read(4096)
    assert b"[bold]a file" in drawn
