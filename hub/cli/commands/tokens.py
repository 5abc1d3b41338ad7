"""Tokens for agents."""

import click

from hub.cli.session import Session, shown_once, with_session
from hub.client.sessions import Tokens

token = click.Group("token", help="Manage the tokens that your agents use.")


@click.command("token create")
@click.argument("name")
@click.option("--days", type=int, help="How long it lasts. [default: 90]")
@with_session
def create(session: Session, name: str, days: int | None) -> None:
    """Create a token for an agent. It can call tools as you, but can approve nothing."""
    created = Tokens(session.client).create(name, days)
    secret = shown_once(created, undo=f"hub token revoke {created['id']}")
    lines = [
        f"Created {created['id']}, for the scope {created['scope']}, until {created['expiresAt']}.",
        "The token is shown only once:",
        "",
        f"  export HUB_AGENT_TOKEN={secret}",
        "",
        "Point an MCP client (streamable HTTP) at the hub:",
        "",
        f"  URL     {session.url}/mcp",
        "  Header  Authorization: Bearer $HUB_AGENT_TOKEN",
    ]
    session.report(created, "\n".join(lines))


@click.command("token list")
@with_session
def list_tokens(session: Session) -> None:
    """List your agents' tokens."""
    columns = {"id": "id", "scope": "scope", "expires": "expiresAt", "revoked": "revokedAt", "name": "name"}
    session.table(Tokens(session.client).list(), columns, empty="No tokens. Run `hub token create NAME`.")


@click.command("token revoke")
@click.argument("token_id", metavar="ID")
@with_session
def revoke(session: Session, token_id: str) -> None:
    """End a token, from its very next request."""
    session.report(Tokens(session.client).revoke(token_id), f"Revoked {token_id}.")
