"""A caller's confirmation of the exact arguments of a tool that asks for one."""

from store.errors import Code, HubError
from store.providers.pinned import Tool


def require(tool: Tool, args_digest: str, confirmation: str | None, summary: str) -> None:
    if not tool.needs_confirmation or confirmation == args_digest:
        return
    details = {"tool": tool.name, "argsDigest": args_digest, "summary": summary}
    if confirmation is None:
        message = (
            f"{tool.name} runs only once its user has confirmed these exact arguments. Nothing was done."
        )
        raise HubError(Code.CONFIRMATION_REQUIRED, message, **details)
    message = "The confirmation is for other arguments. Nothing was done. Confirm these ones."
    raise HubError(Code.CONFIRMATION_STALE, message, **details)
