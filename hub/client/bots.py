"""Skills that run on a schedule or on an event. A bot waits for an approval, and then for its owner."""

from hub.client.named import NamedAssets
from store.jsontext import Json, JsonObject


class Bots(NamedAssets):
    kind = "bot"

    def add(self, name: str, skill: str, trigger: JsonObject, **work: Json) -> Json:
        """`work` may hold input, tools, confirmed, runner, worker, private and webhooks."""
        return self.client.post("/v1/bots", name=name, skill=skill, trigger=trigger, **work)

    def activate(self, name_or_id: str) -> Json:
        return self.client.post("/v1/bots/{}/activate", self.find(name_or_id)["id"])

    def runs(self, name_or_id: str, *, before: str | None = None, limit: int | None = None) -> Json:
        return self.client.get("/v1/bots/{}/runs", self.find(name_or_id)["id"], before=before, limit=limit)

    def renew_secret(self, name_or_id: str) -> Json:
        """The webhook's `url`, and its secret as `token`, which is shown only now."""
        return self.client.post("/v1/bots/{}/secret", self.find(name_or_id)["id"])
