"""What the hub offers to agents: skills and other assets, tools, and materials."""

from quart import Response

from hub import links
from hub.api.routes.materials import upload
from hub.console import fields
from hub.console.pages import Page, download, form, shown
from hub.console.visit import Visit
from hub.harness.adapters import ADAPTERS
from hub.operations import assets, calls, evidence, materials, originals
from hub.operations.context import invoke


async def _connect(visit: Visit) -> Response:
    return await visit.render("connect.html", harnesses=ADAPTERS.values())


async def _upload(visit: Visit) -> Response:
    """The body is the file, so that it goes to disk as it arrives. The form's other fields are in the query."""
    kept = await invoke(upload, visit.context, fields.request_of(fields.of_body(visit.http.query_string)))
    return visit.redirect(f"{links.ROOT}/materials/{kept['id']}?sha256={kept['sha256']}")


PAGES = [
    shown("/skills", "skills.html"),
    shown("/assets/<id>", "asset.html"),
    form("activate", assets.activate),
    form("disable", assets.disable),
    shown("/tools", "tools.html"),
    shown("/tools/<name>", "tool.html"),
    Page("/connect", _connect),
    form("call", calls.call_tool, then="/tasks/{taskId}"),
    shown("/materials", "materials.html"),
    shown("/materials/<id>", "material.html"),
    download("/materials/<id>/content", materials.material_content),
    Page("/do/upload", _upload, "POST", streamed=True),
    form("propose-original", originals.propose_original),
    shown("/evidence/<id>", "evidence.html"),
    download("/evidence/<id>/content", evidence.evidence_content),
]
