"""A hub with something to look at. All that it holds is made through the public client, as a team would make it."""

from contextlib import suppress
from pathlib import Path

from hub.client import Client, HubError
from hub.client.approvals import Approvals
from hub.client.materials import Materials
from hub.client.people import People
from hub.client.providers import Providers
from hub.client.registry import Registry
from hub.client.sessions import Sessions
from hub.client.tasks import Tasks
from hub.client.tools import Tools
from hub.harness.importing.scan import scan
from store.folder import DataFolder
from store.jsontext import JsonObject
from store.profiles import Profiles

_HERE = Path(__file__).parent
_HANDBOOK = _HERE / "handbook"
_HANDED_OVER = {
    "Find the failover steps": ("handbook.search", {"query": "failover"}),
    "Read the deploy rules": ("handbook.read", {"path": "deploys.md"}),
    "List the handbook": ("handbook.list", {}),
}


def furnish(folder: DataFolder, url: str, password: str) -> None:
    """Add the accounts `member` and `reviewer`, a provider, two skills and a few calls to a new hub."""
    Profiles(folder.profiles).write("handbook", {"folder": str(_HANDBOOK)})
    with Client(url) as admin, Client(url) as member, Client(url) as reviewer:
        Sessions(admin).login("admin", password)
        _join(admin, member, "member", "member", password)
        _join(admin, reviewer, "reviewer", "administrator", password)
        _approve(reviewer, Providers(admin).add("handbook", "handbook"))
        _approve(reviewer, _propose_skill(member, "release-notes"))
        Materials(member).upload("on-call.md", (_HANDBOOK / "on-call.md").read_bytes())
        Tools(admin).call("handbook.search", {"query": "rollback"})
        with suppress(HubError):  # the connector refuses it, which shows what an error looks like
            Tools(admin).call("handbook.read", {"path": "../secrets.md"})
        for title, (tool, given) in _HANDED_OVER.items():
            Tasks(member).result(Tasks(member).submit(title, tool, given)["taskId"], wait_ms=10_000)
        _propose_skill(member, "incident-review")


def _join(admin: Client, newcomer: Client, username: str, role: str, password: str) -> None:
    invited = People(admin).invite(username, role)
    _approve(admin, invited)
    Sessions(newcomer).accept(invited["invitation"], password)


def _propose_skill(author: Client, name: str) -> JsonObject:
    proposal: JsonObject = Registry(author).import_files(**scan(_HERE / "skills" / name, None).request())
    return proposal


def _approve(decider: Client, proposal: JsonObject) -> None:
    approvals = Approvals(decider)
    approvals.decide(approvals.show(proposal["approvalId"]), approve=True)
