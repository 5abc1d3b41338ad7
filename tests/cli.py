"""The command line against a test's hub: in this process, on a thread, so that the hub goes on serving.

    cli = Cli(hub, tmp_path)                      # as the administrator, through HUB_TOKEN
    tools = await cli.json("tools")
    done = await cli("approve", approval_id, stdin="y\\n", terminal=True)   # .stdout, .stderr, .exit_code
    await cli.refused("TARGET_NOT_FOUND", "task", "show", "tsk_1")

It swaps this process's streams and environment, so run one command at a time.
"""

from contextlib import chdir
from unittest.mock import patch

import trio
from click.testing import CliRunner
from structlog.testing import capture_logs

from hub.cli import main
from store import jsontext


class _Program:
    """What CliRunner needs of a command, so that it runs the real entry point."""

    name = "hub"

    def main(self, args, **_):
        main(args)


class Cli:
    def __init__(self, hub, home, api=None):
        """`api` is whose token to use. For the stored login, set `env["HUB_TOKEN"]` to None and log in."""
        self.cwd = home
        self.env = {
            "HOME": str(home),
            "XDG_CONFIG_HOME": str(home / ".config"),
            "HUB_DATA": str(hub.folder.path),
            "HUB_URL": hub.url,
            "HUB_TOKEN": (api or hub.admin).token,
            "HUB_SCOPE": None,
            "HUB_DEBUG": None,
        }

    async def run(self, *arguments, stdin=None, terminal=False):
        def invoke():
            with patch("hub.cli.inputs.at_terminal", lambda: terminal), capture_logs(), chdir(self.cwd):
                words = [str(argument) for argument in arguments]
                return CliRunner().invoke(_Program(), words, stdin, self.env, catch_exceptions=False)

        return await trio.to_thread.run_sync(invoke)

    async def __call__(self, *arguments, **options):
        done = await self.run(*arguments, **options)
        assert done.exit_code == 0, done.output
        return done

    async def json(self, *arguments, **options):
        end = arguments.index("--") if "--" in arguments else len(arguments)
        return jsontext.decode((await self(*arguments[:end], "--json", *arguments[end:], **options)).stdout)

    async def refused(self, code, *arguments, **options):
        """The command's error, which is the last line of stderr."""
        done = await self.run(*arguments, **options)
        assert done.exit_code != 0, done.output
        line = done.stderr.splitlines()[-1]
        assert line.startswith(f"{code}: "), done.output
        return line
