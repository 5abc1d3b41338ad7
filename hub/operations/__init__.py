"""What users can do, each written once for every door.

An operation is `async def name(context, request)`, where `request` is an attrs record that a door has parsed
from JSON, and the reply is JSON, a `Listing` or a `Download`. One that needs no token takes a `Visitor`.
"""
