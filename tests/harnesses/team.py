"""A hub with one upstream inside a lab's network, set up as people would: by its command line."""

import json
import sys
from contextlib import contextmanager

from attrs import frozen

from tests.harnesses.network import Network
from tests.hub.harness.folders import write
from tests.hub.mcp.wire import ODD_TOOL
from tests.hubs import PASSWORD
from tests.upstreams import TOOLS, Upstream

HUB = [sys.executable, "-m", "hub"]
URL = "http://127.0.0.1:8420"  # the network is the test's own, so the usual port is free
WAIT_SECONDS = 1
DECLARATION = {"tools": {"mirror": {"minimumRole": "administrator"}}}
# The steps that print a secret, or take one, in one process.
JOIN = f"""
from hub.client import Client
from hub.client.approvals import Approvals
admin, member = Client({URL!r}), Client({URL!r})
admin.token = admin.post("/v1/login", username="admin", password={PASSWORD!r})["token"]
added = admin.post("/v1/users", username="mia", scope="main", role="member")
Approvals(admin).decide(Approvals(admin).show(added["approvalId"]), approve=True)
member.post("/v1/invitations/accept", invitation=added["invitation"], password={PASSWORD!r})
print(admin.token, member.post("/v1/login", username="mia", password={PASSWORD!r})["token"])
"""


@frozen
class Person:
    network: Network
    token: str

    def hub(self, command, *arguments, cwd="/", home="/nonexistent"):
        """A command's --json output."""
        env = {"HUB_URL": URL, "HUB_TOKEN": self.token, "HOME": str(home)}
        done = self.network.run([*HUB, *command.split(), "--json", *arguments], cwd=cwd, env=env)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@frozen
class Team:
    admin: Person
    member: Person
    agent_token: str  # the administrator's
    upstream: Upstream


@contextmanager
def open_team(network, root):
    upstream = Upstream(root / "upstream")
    upstream.set_tools([*TOOLS, ODD_TOOL])  # which must not hide the others from any harness
    env = {"HUB_ADMIN_PASSWORD": PASSWORD, "HUB_CALL_WAIT_SECONDS": str(WAIT_SECONDS), "HOME": str(root)}
    with (
        network.serve(upstream.stdio("--http", "0")["command"], cwd=root, env={}) as upstream_process,
        network.serve([*HUB, "serve", "--data", root / "data"], cwd=root, env=env) as hub_process,
    ):
        assert URL in hub_process.stdout.readline()
        joined = network.run([sys.executable, "-c", JOIN], cwd=root, env={})
        assert joined.returncode == 0, joined.stderr
        admin, member = (Person(network, token) for token in joined.stdout.split())
        write(root, {"declaration.json": json.dumps(DECLARATION)})
        address = f"http://127.0.0.1:{int(upstream_process.stdout.readline())}/mcp"
        options = ["--url", address, "--declaration", "declaration.json", "--data", "data", "--yes"]
        admin.hub("provider add", "up", *options, cwd=root)
        yield Team(admin, member, admin.hub("token create", "harness")["token"], upstream)
