"""What only the host's operator does. Being able to enter the data folder is their authority."""

from collections.abc import Mapping

import trio
from attrs import field, frozen

from actors import bodies
from actors.writer import Writer
from hub.operations.approvals import Decision
from hub.operations.context import ById, Operation
from store.assets import approvals, decisions, review
from store.assets.approvals import ApprovalView
from store.assets.review import ApprovalDetail
from store.database import Reader
from store.identity import accounts, people
from store.identity.accounts import AccountStanding
from store.identity.people import Password
from store.jsontext import JsonObject
from store.shapes import Name


@frozen
class Host:
    writer: Writer
    db: Reader


@frozen
class NewTenant:
    name: Name
    password: Password = field(repr=False)


@frozen
class Reset:
    username: Name
    password: Password = field(repr=False)
    tenant: Name = people.FIRST_TENANT
    resume: bool = False


async def add_tenant(host: Host, request: NewTenant) -> JsonObject:
    password_hash = await trio.to_thread.run_sync(people.hash_password, request.password)
    await host.writer.submit(people.found_tenant, request.name, password_hash)
    return {"tenant": request.name, "scope": people.ROOT_SCOPE, "username": people.FIRST_ADMINISTRATOR}


async def reset_password(host: Host, request: Reset) -> AccountStanding:
    password_hash = await trio.to_thread.run_sync(people.hash_password, request.password)
    return await host.writer.submit(
        accounts.reset_password, request.tenant, request.username, password_hash, request.resume
    )


async def show_approval(host: Host, request: ById) -> ApprovalDetail:
    return await bodies.query_in_thread(
        host.db.folder, review.detail, None, approvals.get(host.db, request.id)
    )


async def override(host: Host, request: Decision) -> ApprovalView:
    return await host.writer.submit(
        decisions.override, request.id, request.approve, request.binding, request.reason
    )


OPERATIONS: Mapping[str, Operation] = {
    operation.__name__: operation for operation in (add_tenant, reset_password, show_approval, override)
}
