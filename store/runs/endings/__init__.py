"""What happens in the transaction in which a run ends. Every module here defines `ended(tx, task)`.

The task is as it stands after the move. A run that ends as unknown ends once more when it is reconciled.
"""

import pkgutil
from importlib import import_module

from store.database import Transaction


def announce(tx: Transaction, task: object) -> None:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}").ended(tx, task)
