"""The Jinja environment. Whatever a template prints is escaped, and its hidden characters are spelled out."""

from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import quote, urlencode

import trio
from jinja2 import ChainableUndefined, Environment, PackageLoader
from markupsafe import Markup

from hub import links
from hub.console import reading, schema_forms, wording


class _JsonFirst(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`reply.items` is the field of that name, never a method of dict."""
        if isinstance(obj, dict):
            return obj.get(attribute, self.undefined(name=attribute))
        return super().getattr(obj, attribute)


async def render(template: str, values: Mapping[str, Any]) -> str:
    return await _environment().get_template(template).render_async(values)


def url(*segments: object, **query: object) -> str:
    """An address in the console. Empty query fields are left out."""
    path = "/".join(quote(str(segment), safe="") for segment in segments)
    return f"{links.ROOT}/{path}?{urlencode({k: v for k, v in query.items() if v})}".removesuffix("?")


def _printed(value: object) -> object:
    if isinstance(value, Markup):
        return value
    return "" if value is None else wording.visible(str(value))


@cache
def _environment() -> Environment:
    environment = _JsonFirst(
        loader=PackageLoader("hub.console"),
        autoescape=True,
        enable_async=True,
        auto_reload=False,
        undefined=ChainableUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= wording.FILTERS
    environment.tests["too_long"] = reading.is_too_long
    environment.globals |= {
        "url": url,
        "fields_of": schema_forms.fields_of,
        "let_others_run": trio.lowlevel.checkpoint,
    }
    return environment
