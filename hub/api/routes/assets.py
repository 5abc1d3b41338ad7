from hub.api.routes import Route
from hub.operations import approvals, assets

ROUTES = [
    Route("GET", "/v1/approvals", approvals.list_approvals),
    Route("GET", "/v1/approvals/{id}", approvals.show_approval),
    Route("POST", "/v1/approvals/{id}/decision", approvals.decide),
    Route("GET", "/v1/assets", assets.list_assets),
    Route("GET", "/v1/assets/{id}", assets.show_asset),
    Route("GET", "/v1/assets/{id}/diff", assets.compare),
    Route("POST", "/v1/assets/{id}/activate", assets.activate),
    Route("POST", "/v1/assets/{id}/disable", assets.disable),
]
