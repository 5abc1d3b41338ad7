"""Connecting a harness to the hub's MCP endpoint."""

from pathlib import Path

import click

from hub.cli import output
from hub.cli.places import with_place
from hub.cli.session import Session, with_session
from hub.client.registry import Registry
from store.jsontext import JsonObject


@click.command("connect")
@click.argument("harnesses", nargs=-1, metavar="[HARNESS]...")
@click.option("--oauth/--token", default=None, help="Sign in with a browser, or with HUB_AGENT_TOKEN.")
@with_place
@with_session
def connect(
    session: Session, harnesses: tuple[str, ...], oauth: bool | None, folder: Path, user: bool
) -> None:
    """Add the hub to a harness's MCP servers, with your permissions as its rules.

    Run it again when your tools or your role have changed. No token is written to any file.
    """
    from hub.harness.connecting.connect import connect, connectable

    chosen = harnesses or connectable(folder, user=user)
    permissions = Registry(session.client).permissions()
    reports = connect(
        folder, chosen, f"{session.url}/mcp", permissions, user=user, home=Path.home(), oauth=oauth
    )
    session.show(reports, _show)


def _show(reports: list[JsonObject]) -> None:
    from hub.harness.adapters import adapter_for

    for report in reports:
        rules = ", ".join(f"{count} {verdict}" for verdict, count in report["rules"].items()) or "none"
        output.say(f"Connected {report['harness']} in {' and '.join(report['files'])}. Rules: {rules}.")
        if report["oauthLogin"]:
            output.say(f"  To sign it in, {report['oauthLogin']}.")
        for note in report["notes"]:
            output.say(f"  {note}")
        for server in report["directServers"]:
            name = output.cell(server["name"])
            output.say(f"  The server {name} in {server['file']} goes around the hub.", colour="yellow")
        for old in report["oldRules"]:
            rule = output.cell(old["rule"])
            output.say(f"  Check this rule of your own in {old['file']}: {rule}", colour="yellow")
    if with_token := [report["harness"] for report in reports if not report["oauthLogin"]]:
        output.say(f"Set HUB_AGENT_TOKEN for {', '.join(with_token)}. `hub token create NAME` gives you one.")
        if any(adapter_for(harness).connection.oauth_login for harness in with_token):
            output.say("To sign in with a browser instead, run this again with --oauth.")
