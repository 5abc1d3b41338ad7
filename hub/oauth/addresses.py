"""What a client that knows only the hub's address finds out about signing in."""

from hub import links
from store.jsontext import JsonObject

SCOPE = "agent"  # the one OAuth scope: an agent token's rights
GRANT_TYPES = ["authorization_code", "refresh_token"]

RESOURCE_METADATA = "/.well-known/oauth-protected-resource"
SERVER_METADATA = "/.well-known/oauth-authorization-server"
TOKEN = "/oauth/token"
REGISTER = "/oauth/register"
REVOKE = "/oauth/revoke"

# Pages of the console.
AUTHORIZE = "/authorize"
TERMINAL = "/device"
SSO_CALLBACK = "/sso/callback"
UPSTREAM_CALLBACK = "/connect/callback"


def challenge(hub_url: str) -> str:
    return f'Bearer realm="hub", resource_metadata="{hub_url}{RESOURCE_METADATA}/mcp", scope="{SCOPE}"'


def is_this_hub(hub_url: str, resource: str) -> bool:
    return resource.lower().removesuffix("/") in (hub_url.lower(), f"{hub_url.lower()}/mcp")


def of_resource(hub_url: str, path: str) -> JsonObject:
    return {
        "resource": hub_url + path,
        "resource_name": "Hub",
        "authorization_servers": [hub_url],
        "scopes_supported": [SCOPE],
        "bearer_methods_supported": ["header"],
    }


def of_server(hub_url: str, *, metadata_documents: bool) -> JsonObject:
    return {
        "issuer": hub_url,
        "authorization_endpoint": hub_url + links.ROOT + AUTHORIZE,
        "token_endpoint": hub_url + TOKEN,
        "registration_endpoint": hub_url + REGISTER,
        "revocation_endpoint": hub_url + REVOKE,
        "scopes_supported": [SCOPE],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "grant_types_supported": GRANT_TYPES,
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "revocation_endpoint_auth_methods_supported": ["none"],
        "authorization_response_iss_parameter_supported": True,
        "client_id_metadata_document_supported": metadata_documents,
    }
