"""The names that callers know tools by."""

import re

from store.jsontext import sha256

MAX_LENGTH = 54  # the longest that every harness keeps, behind its own prefix
_HASH_LENGTH = 8


def public_name(prefix: str, tool: str) -> str:
    name = re.sub(r"[^a-z0-9._]", "_", f"{prefix}.{tool}".lower())
    if len(name) <= MAX_LENGTH:
        return name
    return f"{name[: MAX_LENGTH - _HASH_LENGTH - 1]}_{sha256(name.encode())[:_HASH_LENGTH]}"


def flat(name: str) -> str:
    """The name as most harnesses rewrite it."""
    return name.replace(".", "_")


def is_reserved(name: str) -> bool:
    """The hub's own tools are `hub.…`, and nothing may pass for one of them after rewriting."""
    return flat(name).startswith("hub_")
