"""Work: the queues, one task, and the cards that wait for a person."""

from hub.console.pages import shown

PAGES = [shown("/work", "work.html")]
