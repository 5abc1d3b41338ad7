"""An upstream's progress, for whoever is listening just then. It is not stored."""

from collections.abc import Iterator
from contextlib import contextmanager

from actors.executor import OnProgress
from store.jsontext import JsonObject


class Progress:
    def __init__(self) -> None:
        self._listeners: dict[str, list[OnProgress]] = {}

    @contextmanager
    def listening(self, task_id: str, listener: OnProgress) -> Iterator[None]:
        """`listener` gets the params of each progress notification. It must not block."""
        listeners = self._listeners.setdefault(task_id, [])
        listeners.append(listener)
        try:
            yield
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._listeners[task_id]

    def tell(self, task_id: str, progress: JsonObject) -> None:
        for listener in self._listeners.get(task_id, ()):
            listener(progress)
