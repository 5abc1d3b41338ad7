"""Hooks that let Schemathesis try every route. SPARE_TOKENS holds sessions that it may end."""

import os
from itertools import cycle
from typing import Any

import schemathesis  # type: ignore[import-not-found]

_ENDING_SESSIONS = ("/v1/logout", "/v1/renew", "/v1/password")
_HANDLER = """echo '{"decision": "pass"}'"""
_spare_tokens = cycle(os.environ["SPARE_TOKENS"].split())


def _with_spare_token(request: Any) -> Any:
    request.headers["Authorization"] = f"Bearer {next(_spare_tokens)}"
    return request


def before_call(_context: Any, case: Any, kwargs: dict[str, Any]) -> None:
    if case.path in _ENDING_SESSIONS:
        kwargs["auth"] = _with_spare_token
    body = case.body if isinstance(case.body, dict) else {}
    if isinstance(wait := body.get("waitMs"), int | float) and 100 < wait <= 30_000:
        body["waitMs"] = 100  # Schemathesis reuses real codes, and a long poll for one would run to its end
    if case.path.startswith("/v1/hooks") and isinstance(body.get("source"), str):
        body["source"] = _HANDLER  # generated text is never run as a program


schemathesis.hook(before_call)
