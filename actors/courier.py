"""Posts bots' results to outgoing webhooks, signed as the Standard Webhooks convention has it."""

import base64
import hmac
import ssl
from collections import defaultdict

import structlog
import trio

from actors.writer import Clock, Writer
from store.bots import deliveries
from store.bots.deliveries import Delivery
from store.errors import HubError
from store.ids import SECOND
from store.profiles import Profile, Profiles

_LONGEST_SECONDS = 15
_AT_ONCE = 4  # for each profile, so that a slow receiver delays no other

log = structlog.get_logger()


class Courier:
    def __init__(self, writer: Writer, profiles: Profiles, clock: Clock) -> None:
        self._writer = writer
        self._profiles = profiles
        self._clock = clock
        self._in_hand: set[str] = set()
        self._turns: defaultdict[str, trio.Semaphore] = defaultdict(lambda: trio.Semaphore(_AT_ONCE))

    async def run(self, task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED) -> None:
        async with trio.open_nursery() as nursery:
            self._writer.listen(Delivery, lambda delivery: self._take(nursery, delivery))
            task_status.started()
            await trio.sleep_forever()

    def _take(self, nursery: trio.Nursery, delivery: Delivery) -> None:
        if delivery.id not in self._in_hand:
            self._in_hand.add(delivery.id)
            nursery.start_soon(self._attempt, delivery)

    async def _attempt(self, delivery: Delivery) -> None:
        try:
            async with self._turns[delivery.profile_digest]:
                failure = await self._failure_of(delivery)
            await self._writer.submit(deliveries.attempted, delivery.id, failure)
        except Exception:
            log.exception("delivery not recorded", delivery=delivery.id)
        finally:
            self._in_hand.remove(delivery.id)

    async def _failure_of(self, delivery: Delivery) -> str | None:
        import httpx2  # only a hub with webhooks needs its memory

        try:
            profile = self._profiles.approved(delivery.profile_digest)
            with trio.fail_after(min(profile.timeout or _LONGEST_SECONDS, _LONGEST_SECONDS)):
                status = await _post(profile, delivery, self._clock() // SECOND)
        except HubError as error:
            return error.code.value
        except trio.TooSlowError:
            return "no answer in time"
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
            log.warning("webhook unreachable", profile=profile.name, cause=repr(error))
            return "unreachable"
        return None if 200 <= status < 300 else f"HTTP {status}"


async def _post(profile: Profile, delivery: Delivery, timestamp: int) -> int:
    """The status alone: no redirect is followed, and the reply's body is never read."""
    import httpx2

    signed = f"{delivery.id}.{timestamp}.".encode() + delivery.body
    signature = base64.b64encode(hmac.digest(profile.signing_bytes, signed, "sha256")).decode()
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": str(timestamp),
        "webhook-signature": f"v1,{signature}",
    }
    trust = await trio.to_thread.run_sync(lambda: ssl.create_default_context(cafile=profile.ca))
    async with (
        httpx2.AsyncClient(verify=trust, trust_env=False, timeout=None, follow_redirects=False) as http,
        http.stream("POST", profile.url or "", content=delivery.body, headers=headers) as reply,
    ):
        return reply.status_code
