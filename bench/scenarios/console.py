"""The console's pages, in a small store and in a large one."""

from typing import Any
from urllib.parse import urlsplit

from bench import history
from bench.contenders import Contender, latencies
from bench.history import SIZES
from bench.load import Load
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub
from bench.stage import Stage
from bench.table import Column, Table

PAGES = """
    work work?phase=failed work?queue=exceptions tasks/{taskId} approvals approvals/{approvalId} skills
    assets/{providerId} tools tools/echo.echo connect materials materials?q=echo evidence/{evidenceId} resources
    resources/providers resources/providers/{providerId} resources/workers resources/operations settings
    settings/scopes settings/policy settings/tokens settings/credentials settings/audit
""".split()  # noqa: SIM905


def run(stage: Stage) -> Table:
    echo = start_echo(stage)
    hubs = {name: _hub_with(stage, echo, size) for name, size in SIZES.items()}
    times = {
        page: latencies(
            {name: _reader(stage, hub, page.format_map(ids)) for name, (hub, ids) in hubs.items()},
            stage.options,
        )
        for page in PAGES
    }
    small, large = SIZES
    columns = [Column(f"{name},\np50 ms", {page: times[page][name] for page in PAGES}, 1) for name in SIZES]
    ratios = {page: times[page][large] / times[page][small] for page in PAGES}
    return Table("Pages as the store grows", [*columns, Column("ratio", ratios, 2)])


def _reader(stage: Stage, hub: Hub, page: str) -> Contender:
    cookie = {"Cookie": f"hub{urlsplit(hub.server.url).port}={hub.admin_token}"}
    load = Load(f"{hub.server.url}/console/{page}", cookie, expected="Needs me")
    stage.request("GET", load.url, None, cookie)  # the first request compiles the page's templates
    return Contender(hub.server, load)


def _hub_with(stage: Stage, echo: Echo, tasks: int) -> tuple[Hub, dict[str, Any]]:
    hub = history.hub_with(stage, echo, tasks)
    call = hub.api(
        "POST", "/tools/echo.echo/call", {"arguments": {"text": "1"}, "idempotencyKey": "the-model"}
    )
    ids = hub.api("GET", "/approvals")[0] | call
    return hub, ids | {"providerId": hub.api("GET", "/providers")[0]["id"]}
