from hub.api.routes import Route
from hub.mcp.control import CONTROLS
from hub.operations import imports, primitives, product_lines
from hub.operations.context import Context, InScope
from hub.settings import Settings
from store.registry import permissions
from store.registry.permissions import ToolPermissions

_FILE_ENTRY_BYTES = 512  # a file's path, SHA and keys, on average


def _import_limit(settings: Settings) -> int:
    """The files in base64, and an ordinary body around them."""
    entries = settings.max_import_files * _FILE_ENTRY_BYTES
    return settings.max_import_bytes * 4 // 3 + entries + settings.max_body_bytes


async def tool_permissions(context: Context, request: InScope) -> ToolPermissions:
    """The caller's tools under allow, ask and deny, with the hub's own."""
    verdicts = permissions.verdicts(context.db, context.caller, request.scope)
    own = [control for control in CONTROLS.values() if control.is_open_to(context.caller)]
    verdicts["allow"] += [control.name for control in own if not control.writes]
    verdicts["ask"] += [control.name for control in own if control.destructive]
    return verdicts


ROUTES = [
    Route("GET", "/v1/harness/permissions", tool_permissions),
    Route("POST", "/v1/harness/import", imports.import_files, _import_limit),
    Route("POST", "/v1/product-lines", product_lines.install_line, _import_limit),
    Route("GET", "/v1/harness/assets", primitives.search),
    Route("POST", "/v1/harness/fetch", primitives.fetch),
    Route("GET", "/v1/assets/{id}/harness-export", primitives.export_asset),
    Route("GET", "/v1/assets/{id}/deliveries", primitives.list_deliveries),
]
