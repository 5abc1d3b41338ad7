"""Counts for Prometheus. They name no person, scope or tool, and cost a call a few additions."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from attrs import Factory, define

from actors.writer import Committed, Writer
from store.database import Reader
from store.events import names
from store.outbox import Appended
from store.upkeep import gauges

_BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 2.5, 10, 60)


@define
class _Durations:
    counts: list[int] = Factory(lambda: [0] * (len(_BOUNDS) + 1))
    total: float = 0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(_BOUNDS, seconds)] += 1
        self.total += seconds

    def buckets(self) -> list[tuple[str, int]]:
        return list(zip([*map(str, _BOUNDS), "+Inf"], accumulate(self.counts), strict=True))


class Metrics:
    def __init__(self, writer: Writer, db: Reader) -> None:
        self._db = db
        self._requests = Counter[tuple[str, int]]()
        self._events = Counter(dict.fromkeys(names.TROUBLE, 0))  # or Prometheus misses the first of each
        self._request_seconds = defaultdict[str, _Durations](_Durations)
        self._commit_seconds = _Durations()
        writer.listen(Appended, self._count_event)
        writer.listen(Committed, lambda committed: self._commit_seconds.add(committed.seconds))

    def count_request(self, door: str, status: int, seconds: float) -> None:
        self._requests[door, status] += 1
        self._request_seconds[door].add(seconds)

    def render(self) -> bytes:
        import prometheus_client  # only a hub that is scraped needs its memory

        registry = prometheus_client.CollectorRegistry()
        prometheus_client.ProcessCollector(registry=registry)
        registry.register(self)
        return prometheus_client.generate_latest(registry)

    def collect(self) -> Iterator[Any]:
        from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily

        requests = CounterMetricFamily("hub_requests", "HTTP requests answered.", labels=["door", "status"])
        for (door, status), count in self._requests.items():
            requests.add_metric([door, str(status)], count)
        waits = HistogramMetricFamily("hub_request_seconds", "Time until a reply began.", labels=["door"])
        for door, durations in self._request_seconds.items():
            waits.add_metric([door], durations.buckets(), durations.total)
        events = CounterMetricFamily("hub_events", "Events committed, such as task.unknown.", labels=["type"])
        for event_type, count in self._events.items():
            events.add_metric([event_type], count)
        commits = self._commit_seconds
        yield from (requests, waits, events)
        yield HistogramMetricFamily(
            "hub_commit_seconds", "Time of each commit.", commits.buckets(), commits.total
        )
        for name, meaning, value in gauges.read(self._db):
            yield GaugeMetricFamily(f"hub_{name}", meaning, value)

    def _count_event(self, event: Appended) -> None:
        self._events[event.type] += 1
