"""What users can do, each written once for every door.

An operation is `async def name(context, request)`, where `request` is an attrs record that a door has parsed
from JSON, and the reply is a TypedDict, a list or `Listing` of them, or a `Download`. Both types go into the
OpenAPI document. One that needs no token takes a `Visitor`.
"""
