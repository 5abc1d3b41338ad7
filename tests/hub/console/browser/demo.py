"""`hub demo` as a child process, with the scripted upstream as one more provider, `up`."""

import re
import subprocess
import sys
from contextlib import ExitStack, contextmanager

from attrs import frozen

from hub.client import Client
from hub.client.approvals import Approvals
from hub.client.providers import Providers
from hub.client.sessions import Sessions
from store.folder import DataFolder
from store.profiles import Profiles
from tests.upstreams import Upstream


@frozen
class Demo:
    url: str
    password: str
    profiles: Profiles
    upstream: Upstream
    admin: Client
    reviewer: Client
    member: Client

    def approve(self, proposal, reason=None):
        approvals = Approvals(self.reviewer)
        return approvals.decide(approvals.show(proposal["approvalId"]), approve=True, reason=reason)


@contextmanager
def running_demo(path):
    command = [sys.executable, "-m", "hub", "demo", "--data", path / "data"]
    with ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        stack.callback(process.kill)
        url = re.search(r"http://\S+", process.stdout.readline())[0]
        password = process.stdout.readline().split()[-1]
        clients = {name: stack.enter_context(Client(url)) for name in ("admin", "reviewer", "member")}
        for name, client in clients.items():
            Sessions(client).login(name, password)
        upstream = stack.enter_context(Upstream(path / "upstream"))
        demo = Demo(url, password, Profiles(DataFolder(path / "data").profiles), upstream, **clients)
        demo.profiles.write("up", upstream.http())
        demo.approve(Providers(demo.admin).add("up", "up"))
        yield demo


def sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    with page.expect_navigation():
        page.get_by_label("Password").press("Enter")
