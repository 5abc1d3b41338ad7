"""Driving load with wrk, checking every reply, and taking medians over interleaved rounds."""

import json
import statistics
import time
from collections.abc import Callable, Mapping
from typing import TypeVar

import attrs

from bench.stage import PROGRAMS, BenchError, output_of

Subject = TypeVar("Subject")


@attrs.frozen
class Load:
    """A request to repeat, and what makes a reply right.

    `<n>` in the body becomes a number that is never used twice, so that no reply can come from a cache.
    """

    url: str
    headers: Mapping[str, str] = attrs.field(factory=dict)
    body: str = ""  # with a body the request is a POST, without one a GET
    status: int = 200
    number: str = ""  # a Lua pattern that captures, from the reply, the number of an unanswered request
    expected: str = ""  # a Lua pattern that the reply must match; `<n>` is the captured number
    least_bytes: int = 0  # of the reply


@attrs.frozen
class Sample:
    answered: int
    per_second: float
    p50_ms: float
    longest_ms: float


def drive(load: Load, connections: int, seconds: int) -> Sample:
    """Repeat the request on so many connections. One wrong or lost reply fails the benchmark."""
    command = [
        "wrk",
        "-t1",
        f"-c{connections}",
        f"-d{seconds}s",
        "--timeout=30s",
        f"-s{PROGRAMS / 'load.lua'}",
    ]
    command += [f"-H{name}: {value}" for name, value in load.headers.items()]
    first = time.time_ns() // 1000
    command += [load.url, "--", str(first), load.body, str(load.status), load.number, load.expected]
    command += [str(load.least_bytes)]
    figures, _, wrong_reply = output_of(command).partition("\nFIGURES ")[2].partition("\n")
    seen = json.loads(figures)
    if seen["wrong"]:
        raise BenchError(f"{load.url} gave {seen['wrong']} wrong replies, such as {wrong_reply.strip()!r}")
    if seen["lost"] or not seen["right"]:
        raise BenchError(f"{load.url} answered {seen['right']} requests and lost {seen['lost']}.")
    return Sample(seen["right"], seen["right"] / seen["seconds"], seen["p50_ms"], seen["longest_ms"])


def medians(
    subjects: Mapping[str, Subject], measure: Callable[[Subject], float], rounds: int
) -> dict[str, float]:
    """Take turns, starting each round with another, so that a noisy moment hits all alike."""
    names = list(subjects)
    figures: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        shift = turn % len(names)
        for name in names[shift:] + names[:shift]:
            figures[name].append(measure(subjects[name]))
    return {name: statistics.median(taken) for name, taken in figures.items()}
