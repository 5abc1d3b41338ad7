"""Proposing a product line as one change set."""

from functools import partial

import trio
from attrs import Factory, frozen

from hub.operations import hooks, imports
from hub.operations.context import Context
from hub.operations.imports import Upload
from hub.operations.providers import provided_by, usable_profile, write_pinning
from store.assets.records import Item
from store.credentials import proposals
from store.credentials.proposals import Draft
from store.errors import Code, HubError
from store.identity.roles import Action
from store.identity.scopes import Scope
from store.jsontext import Json
from store.providers import registration
from store.registry import product_lines
from store.registry.imports import Import
from store.registry.product_lines import Handler, Instance, LineReceipt, Manifest
from store.shapes import Name

MAX_MEMBERS = 100  # providers, and hooks


@frozen
class NewLine:
    manifest: Manifest
    handlers: dict[str, str] = Factory(dict)  # each hook's source, by its path in the manifest
    harness: Name = "claude-code"
    files: list[Json] = Factory(list)  # its primitives, as in an import
    scope: Name | None = None


async def install_line(context: Context, request: NewLine) -> LineReceipt:
    """Ask each provider for its tools, and propose them with the hooks and primitives."""
    scope, manifest = context.caller.scope(request.scope, Action.PROPOSE), request.manifest
    if not (manifest.tools or manifest.hooks or request.files):
        raise HubError(Code.INVALID_PAYLOAD, "A product line needs a provider, a hook or a primitive.")
    if max(len(manifest.tools), len(manifest.hooks)) > MAX_MEMBERS:
        raise HubError(
            Code.BODY_TOO_LARGE, f"A product line has at most {MAX_MEMBERS} providers, and as many hooks."
        )
    imported = Import("", [], [], {})
    if request.files:
        upload = Upload(request.harness, request.files)
        imported = await trio.to_thread.run_sync(imports.prepare, context, scope, upload)
    guards = [await _hook(context, hook, request.handlers) for hook in manifest.hooks]
    drafts = [await _draft(context, scope, manifest, instance) for instance in manifest.tools]
    providers = [await _provider(context, draft) for draft in drafts]
    members = [*providers, *guards, *imported.items]
    items = [*members, product_lines.item(manifest, members)]
    batch = Import(f"Product line {manifest.name}", items, imported.warnings, imported.notes)
    install = partial(product_lines.install, scope=scope, name=manifest.name, batch=batch)
    return await write_pinning(context, install, drafts)


async def _hook(context: Context, hook: Handler, handlers: dict[str, str]) -> Item:
    source, limit = handlers.get(hook.handler, ""), context.hub.settings.max_body_bytes
    if not 0 < len(source.encode()) <= limit:
        message = f"The handler {hook.handler!r} of the hook {hook.name} must have 1 to {limit:,} bytes."
        raise HubError(Code.INVALID_PAYLOAD, message)
    proposed = hooks.NewHook(hook.name, hook.event, hook.language, source, hook.tools, hook.order)
    try:
        return await hooks.prepare(context, proposed)
    except HubError as error:
        raise HubError(error.code, f"{hook.name}: {error.message}", **error.details) from None


async def _draft(context: Context, scope: Scope, manifest: Manifest, instance: Instance) -> Draft:
    profile = await usable_profile(context, scope, instance.profile)
    return Draft(scope, instance.name or instance.package, profile, manifest.declaration_of(instance))


async def _provider(context: Context, draft: Draft) -> Item:
    """A line carries no secret. It takes over the one that its provider is already running with."""
    hub, name = context.hub, draft.name
    try:
        credential_id = proposals.credential_id(hub.db, context.caller, hub.vault, draft, None, hub.clock())
        provides = await provided_by(context, draft, credential_id, None)
    except HubError as error:
        needs_secret = error.code is Code.SOURCE_LOGIN_EXPIRED
        advice = f" A line carries none, so first run `hub provider add {name}`." * needs_secret
        raise HubError(error.code, f"{name}: {error.message}{advice}", **error.details) from None
    return registration.item(hub.db, draft, credential_id, provides)
