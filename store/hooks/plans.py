"""Which hooks a call of one tool has to pass right now. Every call asks, so the answer is cached."""

from attrs import frozen

from store.assets import records as assets
from store.database import Reader, cached
from store.hooks import manifests
from store.hooks.manifests import Hook, Rule
from store.hooks.points import Point
from store.providers import offers, pinned
from store.providers.pinned import Tool


@frozen
class Stage:
    """One point of one tool. Two stages are equal only if they would judge alike."""

    point: Point
    hooks: tuple[Hook, ...]
    host_policy: Rule | None = None
    original: str | None = None  # the name of the command tree or contract
    original_revision_id: str | None = None


@frozen
class Plan:
    tool: Tool  # or a prompt or resource, which is read in the same way
    before: tuple[Stage, ...]
    after: tuple[Stage, ...]


@cached("assets")
def of(db: Reader, provider_revision_id: str, tool_name: str) -> Plan:
    tool = (
        pinned.tools(db, provider_revision_id).get(tool_name)
        or offers.entries(db, provider_revision_id)[tool_name]
    )
    scope_id = tool.provider.scope_id
    naming_it = [hook for hook in running(db, scope_id) if hook.manifest.names(tool_name)]

    def stages(points: dict[Point, str | None]) -> tuple[Stage, ...]:
        every = (
            Stage(
                point,
                tuple(hook for hook in naming_it if hook.manifest.event is point),
                manifests.rule_of(db, provider_revision_id) if point is Point.HOST_COMMAND else None,
                original,
                original and _revision_in_force(db, scope_id, original),
            )
            for point, original in points.items()
        )
        return tuple(stage for stage in every if stage.hooks or stage.host_policy)

    before = stages(tool.rule.verify.points | {Point.BEFORE_DISPATCH: None})
    return Plan(tool, before, stages({Point.AFTER_RESULT: None}))


@cached("assets")
def running(db: Reader, scope_id: str) -> list[Hook]:
    """In the order in which they judge."""
    sql = "SELECT revision_id FROM assets WHERE scope_id = ? AND kind = ? AND state = 'running'"
    hooks = (manifests.pinned(db, revision_id) for revision_id in db.values(sql, scope_id, manifests.KIND))
    return sorted(hooks, key=lambda hook: (hook.manifest.order, hook.rule.name))


def _revision_in_force(db: Reader, scope_id: str, original: str) -> str | None:
    asset = assets.named(db, scope_id, "original", original)
    return asset.revision_id if asset and asset.state == "running" else None
