"""Raw uploads and downloads, which the JSON helpers of a test's hub do not cover."""

from store import jsontext
from store.errors import HubError

LARGE = bytes(range(256)) * 3000  # a file of several pieces, and not text


def _accepted(response):
    if response.is_error:
        raise HubError.from_json(jsontext.decode(response.content)["error"])
    return response


async def upload(api, name, content, **query):
    response = await api.request("POST", "/v1/originals", content=content, params={"name": name} | query)
    return jsontext.decode(_accepted(response).content)["data"]


async def download(api, material_id, **query):
    return _accepted(await api.request("GET", f"/v1/materials/{material_id}/content", params=query)).content


def blob_files(hub):
    return sorted(path.name for path in hub.folder.blobs.glob("*/*"))
