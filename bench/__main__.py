"""The benchmark's command line."""

import signal
from pathlib import Path

import click
import platformdirs
from rich.console import Console

from bench import scenarios
from bench.contenders import CONTENDERS, USUAL
from bench.stage import Options, open_stage
from bench.table import render


@click.command(context_settings={"show_default": True})
@click.argument("chosen", nargs=-1, type=click.Choice([*scenarios.names(), "all"]))
@click.option(
    "--contender",
    "-c",
    "contenders",
    multiple=True,
    type=click.Choice(list(CONTENDERS)),
    default=USUAL,
    help="Whom to compare; repeat it for each.",
)
@click.option("--seconds", "-s", type=click.IntRange(1, 600), default=3, help="Length of one measurement.")
@click.option("--rounds", "-r", type=click.IntRange(1, 100), default=3, help="Measurements per median.")
@click.option("--minutes", type=click.FloatRange(0.05, 1440), default=20, help="Length of the soak.")
@click.option(
    "--cache",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=platformdirs.user_cache_path("circle-hub") / "bench",
    help="Where peers are installed and servers keep their data. It must be on a real disk.",
)
def main(
    chosen: tuple[str, ...],
    contenders: tuple[str, ...],
    seconds: int,
    rounds: int,
    minutes: float,
    cache: Path,
) -> None:
    """Run the named scenarios, or else `calls`, and print a table for each. `all` takes about an hour."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped too
    options = Options(tuple(dict.fromkeys(contenders)), seconds, rounds, cache, minutes)
    for name in scenarios.names() if "all" in chosen else chosen or ["calls"]:
        with open_stage(options) as stage:
            Console().print(render(scenarios.find(name)(stage)))


main(prog_name="python -m bench")
