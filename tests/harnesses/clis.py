"""How each real CLI is pointed at the scripted model, with its background traffic off."""

import json
import os
from pathlib import Path

import tomlkit
from attrs import Factory, frozen

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PREFIX = Path(os.environ.get("HUB_TEST_HARNESSES") or CACHE / "circle-hub/harnesses")
MODULES = PREFIX / "clis/node_modules"


@frozen
class Setup:
    program: list
    headless: list  # the arguments of a run; the prompt follows them
    env: dict
    home_files: dict = Factory(dict)
    says_yes: tuple = ()  # options that stand in for a person who agrees to each of its own prompts


def native(package, binary):
    """Install scripts are not run, so the binary is taken from the package for this platform."""
    return min(MODULES.glob(f"{package}-linux-*/{binary}"), key=lambda path: len(str(path)))


def claude_code(base, project):
    quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING")
    env = dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1")
    env |= {"ANTHROPIC_BASE_URL": base, "ANTHROPIC_API_KEY": "dummy", "ENABLE_TOOL_SEARCH": "false"}
    verdict = {
        "hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}
    }
    agree = {"type": "command", "command": f"echo '{json.dumps(verdict)}'"}
    agreeing = json.dumps({"hooks": {"PermissionRequest": [{"hooks": [agree]}]}})
    headless = ["--output-format", "stream-json", "--verbose", "-p"]
    return Setup(
        [native("@anthropic-ai/claude-code", "claude")], headless, env, says_yes=("--settings", agreeing)
    )


def codex(base, project):
    provider = {"name": "fake", "base_url": f"{base}/v1", "env_key": "FAKE_KEY", "wire_api": "responses"}
    config = {
        "model": "fake",
        "model_provider": "fake",
        "check_for_update_on_startup": False,
        "web_search": "disabled",
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": {"plugins": False, "apps": False},
        "otel": {"exporter": "none", "metrics_exporter": "none"},
        "model_providers": {"fake": provider},
        "projects": {str(project): {"trust_level": "trusted"}},
    }
    headless = ["exec", "--json", "--skip-git-repo-check"]
    files = {".codex/config.toml": tomlkit.dumps(config)}
    return Setup(
        [MODULES / ".bin/codex"],
        headless,
        {"FAKE_KEY": "dummy"},
        files,
        ("--dangerously-bypass-approvals-and-sandbox",),
    )


def opencode(base, project):
    quiet = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in quiet} | {"npm_config_offline": "true"}
    options = {"baseURL": f"{base}/v1", "apiKey": "dummy"}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"fake": {}}}
    config = {"model": "fake/fake", "share": "disabled", "provider": {"fake": provider}}
    # As if its plugin package were installed, or it would spend a second on trying.
    package = {"dependencies": {"@opencode-ai/plugin": "*"}}
    own = {
        "opencode.json": config,
        "package.json": package,
        "package-lock.json": {"packages": {"": package}},
        "node_modules/.package-lock.json": {},
    }
    files = {f".config/opencode/{name}": json.dumps(content) for name, content in own.items()}
    return Setup([native("opencode", "bin/opencode")], ["run", "--format", "json"], env, files, ("--auto",))


def pi(base, project):
    provider = {"baseUrl": f"{base}/v1", "api": "openai-completions", "apiKey": "dummy"}
    models = {"providers": {"fake": provider | {"models": [{"id": "fake"}]}}}
    headless = ["-a", "--provider", "fake", "--model", "fake", "--mode", "json", "-p"]
    env = {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"}
    return Setup([MODULES / ".bin/pi"], headless, env, {".pi/agent/models.json": json.dumps(models)})


def gemini(base, project):
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    env = {"GOOGLE_GEMINI_BASE_URL": base, "GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    env["GEMINI_CLI_NO_RELAUNCH"] = "true"  # or it starts twice, to get a larger heap
    allow_skills = {"toolName": "activate_skill", "decision": "allow", "priority": 9}
    files = {
        ".gemini/settings.json": json.dumps(settings),
        "yes.toml": tomlkit.dumps({"rule": [{"toolName": "*", "decision": "allow", "priority": 999}]}),
        ".gemini/policies/skills.toml": tomlkit.dumps({"rule": [allow_skills]}),
    }
    return Setup(
        [MODULES / ".bin/gemini"],
        ["-m", "gemini-2.5-flash", "-o", "stream-json", "-p"],
        env,
        files,
        ("--policy", project.parent / "home/yes.toml"),
    )


SETUPS = {"claude-code": claude_code, "codex": codex, "opencode": opencode, "pi": pi, "gemini": gemini}
