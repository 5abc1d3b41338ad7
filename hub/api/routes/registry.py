from hub.api.routes import Route
from hub.operations import imports, primitives
from hub.operations.context import Context, InScope
from hub.settings import Settings
from store.jsontext import JsonObject
from store.registry import permissions

_FILE_ENTRY_BYTES = 512  # a file's path, SHA and keys, on average


def _import_limit(settings: Settings) -> int:
    """The files in base64, and an ordinary body around them."""
    entries = settings.max_import_files * _FILE_ENTRY_BYTES
    return settings.max_import_bytes * 4 // 3 + entries + settings.max_body_bytes


async def tool_permissions(context: Context, request: InScope) -> JsonObject:
    """The caller's tools under allow, ask and deny."""
    return permissions.verdicts(context.db, context.caller, request.scope)


ROUTES = [
    Route("GET", "/v1/harness/permissions", tool_permissions),
    Route("POST", "/v1/harness/import", imports.import_files, _import_limit),
    Route("GET", "/v1/harness/assets", primitives.search),
    Route("POST", "/v1/harness/fetch", primitives.fetch),
    Route("GET", "/v1/assets/{id}/harness-export", primitives.export_asset),
    Route("GET", "/v1/assets/{id}/deliveries", primitives.list_deliveries),
]
