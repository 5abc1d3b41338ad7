"""One module per scenario, named as on the command line. Each defines `run(stage: Stage) -> Table`."""

import importlib
import pkgutil
from collections.abc import Callable

from bench.stage import Stage
from bench.table import Table


def names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(__path__))


def find(name: str) -> Callable[[Stage], Table]:
    run: Callable[[Stage], Table] = importlib.import_module(f"{__name__}.{name}").run
    return run
