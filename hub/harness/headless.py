"""How an adapter says that its harness is run with nobody at a keyboard.

Its own prompts and its own sandbox are off: the run's sandbox holds it in, and the hub decides on each call.
In every text, `<model>` stands for the runner's model, `<skill>` for the skill's name and `<workspace>` for its folder.
"""

from collections.abc import Mapping

from attrs import field, frozen

from store.jsontext import JsonObject

MODEL_PORT, HUB_PORT = 8701, 8702  # in the run's own network
HUB_URL = f"http://127.0.0.1:{HUB_PORT}/mcp"
TASK = (
    "Nobody can answer questions during this run. Your input is the file input.json. "
    "Write the files that you deliver into the folder outputs."
)
MODEL_URL = f"http://127.0.0.1:{MODEL_PORT}"
NO_KEY = "injected-by-the-worker"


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


CHAT = Api(("/chat/completions",))
