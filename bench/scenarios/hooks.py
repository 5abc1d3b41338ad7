"""What a hook before dispatch costs a call, in each language, against the same hub with none."""

from bench.contenders import CONNECTIONS, Contender, latencies, throughputs
from bench.servers.echo import Echo, start_echo
from bench.servers.hub import Hub, start_hub
from bench.stage import BenchError, Stage
from bench.table import Column, Table

_PLAIN = "no hook"
# Each reads the arguments, and blocks those that name production.
_HANDLERS = {
    "python": """
def handle(event):
    if any("production" in str(value) for value in event["subject"]["input"].values()):
        return {"decision": "block", "code": "PRODUCTION", "facts": {}}
    return {"decision": "pass"}
""",
    "ts": """
export default ({ subject }) =>
  Object.values(subject.input).some((value) => String(value).includes("production"))
    ? { decision: "block", code: "PRODUCTION", facts: {} }
    : { decision: "pass" };
""",
    "shell": """
if grep -q production; then echo '{"decision": "block", "code": "PRODUCTION", "facts": {}}'
else echo '{"decision": "pass"}'; fi
""",
}


def run(stage: Stage) -> Table:
    options, echo = stage.options, start_echo(stage)
    hubs = {name: _hub(stage, echo, name) for name in (_PLAIN, *_HANDLERS)}
    contenders = {name: Contender(hub.server, hub.mcp_calls("echo.echo"), echo) for name, hub in hubs.items()}
    rates, waits = throughputs(contenders, options), latencies(contenders, options)
    for language in _HANDLERS:
        _require_judged(hubs[language], language)
    return Table(
        f"Tool calls past one hook: medians of {options.rounds} rounds of {options.seconds} s",
        [
            Column(f"calls/s,\n{CONNECTIONS} conn.", rates, against=[_PLAIN]),
            Column("p50 ms,\n1 conn.", waits, decimals=2, against=[_PLAIN]),
        ],
    )


def _hub(stage: Stage, echo: Echo, language: str) -> Hub:
    hub = start_hub(stage)
    hub.add_provider("echo", echo.url)
    if source := _HANDLERS.get(language):
        hook = {"name": "guard", "event": "beforeDispatch", "tools": ["echo.*"], "language": language}
        hub.approve(hub.api("POST", "/hooks", hook | {"source": source})["approvalId"])
    return hub


def _require_judged(hub: Hub, language: str) -> None:
    [task] = hub.api("GET", "/tasks?phase=delivered&limit=1")
    if [verdict["verdict"] for verdict in hub.api("GET", f"/tasks/{task['taskId']}")["verdicts"]] != ["pass"]:
        raise BenchError(f"The {language} hook did not judge the calls that were measured.")
