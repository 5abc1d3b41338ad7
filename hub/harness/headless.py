"""How each harness is run with nobody at a keyboard, as data.

Its own prompts and its own sandbox are off: the run's sandbox holds it in, and the hub decides on each call.
In every text, `<model>` stands for the runner's model and `<skill>` for the skill's name.
"""

from collections.abc import Mapping

from attrs import field, frozen

from actors.runs.cell import WORKSPACE
from hub.harness.connection import BEARER_HEADERS, SERVER
from hub.harness.items import invalid
from store.jsontext import JsonObject

MODEL_PORT, HUB_PORT = 8701, 8702  # in the run's own network
HUB_URL = f"http://127.0.0.1:{HUB_PORT}/mcp"
TASK = (
    "Nobody can answer questions during this run. Your input is the file input.json. "
    "Write the files that you deliver into the folder outputs."
)

_MODEL = f"http://127.0.0.1:{MODEL_PORT}"
_NO_KEY = "injected-by-the-worker"


@frozen
class Api:
    """A model's interface: the paths below the runner's `model_url`, and how a key is sent."""

    paths: tuple[str, ...]
    key_header: str = "authorization"
    key_prefix: str = "Bearer "


@frozen
class Answer:
    """Which of the JSON lines that it prints hold an answer, and the way to the text. A list gives its last."""

    when: Mapping[str, str]  # dotted paths, and their values
    text: str


@frozen(kw_only=True)
class Headless:
    api: Api
    arguments: tuple[str, ...]
    environment: Mapping[str, str] = field(factory=dict)
    configs: Mapping[str, JsonObject] = field(factory=dict)  # by path below the home folder
    server: JsonObject = field(factory=dict)  # more settings for the hub as its MCP server
    in_project: bool = True  # whether that server goes into the workspace, and is not among `configs`
    answer: Answer


_CHAT = Api(("/chat/completions",))

HEADLESS: Mapping[str, Headless] = {
    "claude-code": Headless(
        api=Api(("/v1/messages", "/v1/messages/count_tokens"), "x-api-key", ""),
        arguments=(
            *("--model", "<model>", "--output-format", "stream-json", "--verbose"),
            *("--dangerously-skip-permissions", "-p", f"/<skill> {TASK}"),
        ),
        environment={
            "ANTHROPIC_BASE_URL": _MODEL,
            "ANTHROPIC_API_KEY": _NO_KEY,
            "ENABLE_TOOL_SEARCH": "false",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            **{f"DISABLE_{name}": "1" for name in ("TELEMETRY", "ERROR_REPORTING", "AUTOUPDATER")},
        },
        answer=Answer({"type": "result"}, "result"),
    ),
    "codex": Headless(
        api=Api(("/responses", "/responses/compact")),
        arguments=(
            *("exec", "--json", "--skip-git-repo-check"),
            *("--dangerously-bypass-approvals-and-sandbox", f"$<skill> {TASK}"),
        ),
        configs={
            ".codex/config.toml": {
                "model": "<model>",
                "model_provider": "runner",
                "check_for_update_on_startup": False,
                "web_search": "disabled",
                "analytics": {"enabled": False},
                "feedback": {"enabled": False},
                "features": {"plugins": False, "apps": False},
                "otel": {"exporter": "none", "metrics_exporter": "none"},
                "model_providers": {
                    "runner": {"name": "runner", "base_url": _MODEL, "wire_api": "responses"}
                },
                "projects": {WORKSPACE: {"trust_level": "trusted"}},
            }
        },
        server={"required": True},
        answer=Answer({"type": "item.completed", "item.type": "agent_message"}, "item.text"),
    ),
    "opencode": Headless(
        api=_CHAT,
        arguments=("run", "--format", "json", "--auto", "--title", "run", "--command", "<skill>", TASK),
        environment={
            "npm_config_offline": "true",
            **{
                f"OPENCODE_DISABLE_{name}": "1"
                for name in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
            },
        },
        configs={
            ".config/opencode/opencode.json": {
                "model": "runner/<model>",
                "share": "disabled",
                "provider": {
                    "runner": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": {"baseURL": _MODEL, "apiKey": _NO_KEY},
                        "models": {"<model>": {}},
                    }
                },
            }
        },
        answer=Answer({"type": "text"}, "part.text"),
    ),
    "pi": Headless(
        api=_CHAT,
        arguments=(
            *("-a", "--provider", "runner", "--model", "<model>", "--mode", "json"),
            *("-p", f"/skill:<skill> {TASK}"),
        ),
        environment={"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"},
        configs={
            ".pi/agent/models.json": {
                "providers": {
                    "runner": {
                        "baseUrl": _MODEL,
                        "api": "openai-completions",
                        "apiKey": _NO_KEY,
                        "models": [{"id": "<model>"}],
                    }
                }
            }
        },
        answer=Answer({"type": "message_end", "message.role": "assistant"}, "message.content.text"),
    ),
    # From Circle's documentation alone. A project's servers wait for a person's approval, but the user's do not.
    "circle": Headless(
        api=_CHAT,
        arguments=(
            "--mode",
            "json",
            "--extensions",
            "--yolo",
            f"Load the skill <skill> and follow it. {TASK}",
        ),
        configs={
            ".circle/settings.json": {
                "initialized": True,
                "auth": {
                    "protocol": "openai",
                    "base_url": _MODEL,
                    "model": "<model>",
                    "api_key_ref": "api_key",
                },
                "mcpServers": {SERVER: {"type": "http", "url": HUB_URL, "headers": BEARER_HEADERS}},
                "trusted_folders": [WORKSPACE],
            },
            ".circle/credentials.json": {"api_key": _NO_KEY},
        },
        in_project=False,
        answer=Answer({"type": "turn_end"}, "answer"),
    ),
}


def headless_for(harness: str) -> Headless:
    if harness not in HEADLESS:
        raise invalid(f"{harness!r} cannot perform runs. Use one of: {', '.join(HEADLESS)}.")
    return HEADLESS[harness]
