"""Reading back what a call returned."""

from pathlib import Path

import click

from hub.cli import output, progress
from hub.cli.session import Session, with_session
from hub.client.evidence import Evidence


@click.command("evidence")
@click.argument("evidence_id", metavar="ID")
@click.option("--output", "-o", "target", metavar="FILE", help="Write the stored bytes here; - is stdout.")
@with_session
def evidence(session: Session, evidence_id: str, target: str | None) -> None:
    """Show a call's evidence, and check its bytes against their SHA-256."""
    client = Evidence(session.client)
    record = client.show(evidence_id)
    with progress.working(f"Checking {evidence_id}") as advance:
        content = client.content(evidence_id, record["sha256"], advance)
    if target == "-":
        output.as_bytes(content)
        return
    if target:
        Path(target).write_bytes(content)
    session.show(record, lambda _: output.details(record | {"verified": True}))
