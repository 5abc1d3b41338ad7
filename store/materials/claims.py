"""A claim is a statement with its grounds. A change set makes it the team's knowledge."""

import textwrap
from typing import Literal

from attrs import frozen

from store import audit, blobs, jsontext
from store.assets import changes
from store.assets.changes import Proposal
from store.assets.records import Item
from store.database import Transaction
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.identity.scopes import EVERYONE
from store.materials import records, search
from store.materials.records import Content, Custody, Material, References, Sort
from store.shapes import Name, Paragraph

_NAME_CHARACTERS = 80


@frozen
class NewClaim:
    statement: Paragraph
    origin: Literal["person", "script", "model"]
    cites: References
    share: bool = False  # open the private materials among `cites` to the whole scope
    scope: Name | None = None


class ClaimProposal(Proposal):
    id: str


def propose(tx: Transaction, caller: Caller, claim: NewClaim) -> ClaimProposal:
    scope = caller.scope(claim.scope, Action.PROPOSE)
    if not claim.statement.strip():
        raise HubError(Code.INVALID_PAYLOAD, "The statement is blank.")
    cited = records.cite(tx, caller, scope, claim.cites)
    for material in cited:
        if material.reader_id != EVERYONE:
            _share(tx, caller, material, agreed=claim.share)
    body = {"statement": claim.statement, "origin": claim.origin, "cites": [each.reference for each in cited]}
    claim_id = records.derived_id("knr", scope.id, body)
    name = textwrap.wrap(" ".join(claim.statement.split()), _NAME_CHARACTERS)[0]
    if records.held(tx, claim_id, EVERYONE) is None:
        content = Content(name, blobs.prepare(tx.folder, jsontext.canonical(body)), records.JSON)
        kept = records.keep(tx, claim_id, Sort.CLAIM, records.custody_of(caller, scope), content, **body)
        search.enter(tx, kept, claim.statement.encode())
    item = Item(Sort.CLAIM.value, claim_id, body)
    return {**changes.propose(tx, caller, scope, f"Claim: {name}", [item]), "id": claim_id}


def _share(tx: Transaction, caller: Caller, material: Material, *, agreed: bool) -> None:
    """Whoever reads a claim can check it, so its grounds get a record that the whole scope reads."""
    if material.restricted:
        message = f"{material.id} came from a provider whose results are not for the whole scope. Cite something else."
        raise HubError(Code.SOURCE_FORBIDDEN, message, material=material.id)
    if not agreed:
        message = (
            f"{material.id} is private, so nobody else could check the claim. "
            "Set `share` to open it to the whole scope, at once and for good."
        )
        raise HubError(Code.STATE_CONFLICT, message, material=material.id)
    content = Content(material.name, material.blob(tx), material.media_type)
    records.keep(tx, material.id, Sort(material.kind), Custody(material.scope_id, caller.id), content)
    audit.record(tx, caller, material.scope_id, "material.share", material.id)
