"""Running a worker on another machine, and managing the workers."""

import os

import click

from hub.cli import output
from hub.cli.host import warn_if_unsandboxed, with_folder
from hub.cli.session import Session, runs_alone, shown_once, with_session
from hub.client import address
from hub.client.workers import Workers
from store.errors import Code, HubError
from store.folder import DataFolder


@click.group("worker", invoke_without_command=True)
@with_folder
@click.option("--slots", type=click.IntRange(min=1), default=16, show_default=True, help="Calls at a time.")
@with_session
def worker(session: Session, folder: DataFolder, slots: int) -> None:
    """Run a worker here, or manage the workers.

    A worker needs HUB_URL, and in HUB_TOKEN the token from `hub worker add`. It runs only the profiles in its own
    data folder.
    """
    if not runs_alone(session):
        return
    given_url, token = os.environ.get("HUB_URL"), os.environ.get("HUB_TOKEN", "").strip()
    if not (given_url and token):
        raise HubError(
            Code.UNAUTHENTICATED, "A worker needs HUB_URL and HUB_TOKEN, from `hub worker add NAME`."
        )
    url = address.parse(given_url).geturl()

    import trio

    from hub import logs, settings
    from hub.remote import process

    def announce() -> None:
        started = {"url": url, "profiles": str(folder.profiles), "slots": slots}
        session.report(started, f"Working for {url}, with the profiles in {folder.profiles}")
        if session.scope:
            output.note("A worker belongs to no scope: it takes the work of every scope that names it.")
        warn_if_unsandboxed()

    logs.configure()
    trio.run(process.run, url, token, folder, settings.load(folder.settings, os.environ), slots, announce)


@click.command("worker add")
@click.argument("name")
@with_session
def add(session: Session, name: str) -> None:
    """Create a worker, and show its token."""
    added = Workers(session.client).add(name)
    token = shown_once(added, undo=f"hub worker revoke {name}")
    lines = [
        f"Added {name}. Its token is shown only once. On the worker's machine, run:",
        "",
        f"  export HUB_URL={session.url} HUB_TOKEN={token}",
        "  hub worker",
        "",
        f'It serves the providers whose approved declaration has "workers": ["{name}"].',
    ]
    session.report(added, "\n".join(lines))


@click.command("worker list")
@with_session
def list_workers(session: Session) -> None:
    """List the workers, and when each was last heard from."""
    columns = {"name": "name", "state": "state", "leases": "leases", "last seen": "lastSeenAt"}
    session.table(Workers(session.client).list(), columns, empty="No workers. Run `hub worker add NAME`.")


@click.command("worker revoke")
@click.argument("name")
@with_session
def revoke(session: Session, name: str) -> None:
    """End a worker's token and its leases."""
    session.report(Workers(session.client).revoke(name), f"Revoked {name}.")
