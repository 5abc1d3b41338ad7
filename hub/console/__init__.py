"""The web console: pages under /console, rendered from the operations of the API. It holds no rule of its own.

The door is imported when the first page is asked for. To add pages, put a module in `pages/` that lists `PAGES`:

    PAGES = [
        shown("/things/<id>", "thing.html"),  # the template gets `id`, and calls read("/v1/things/{id}", id=id)
        form("rename", things.rename, then="/things/{id}"),  # takes what {% call ui.form("rename", id=id) %} sends
        Page("/consent", consent, "POST"),  # anything else: async def consent(visit: Visit) -> Response
    ]

Before a page runs, the door has checked a POST's CSRF token and, unless the page is public, that a person is signed
in. Anyone else gets the sign-in form in its place, and comes back to the same address afterwards. A template extends
`layout.html`, or `plain.html` if it has no use for the menu. A `HubError` is shown as the refusal it is.
"""
