"""Work: the queues, one task, and the cards that wait for a person."""

from hub.console.pages import download, form, shown
from hub.operations import approvals, confirmations, queues, runs, steering, tasks

PAGES = [
    shown("/work", "work.html"),
    shown("/tasks/<id>", "task.html"),
    download("/tasks/<id>/input", tasks.task_input),
    form("hand-over", runs.submit, then="/tasks/{taskId}"),
    form("give-input", steering.give_input),
    form("cancel", steering.cancel),
    shown("/reconcile/<id>", "reconcile.html"),
    form("reconcile", steering.reconcile),
    form("assign", queues.assign),
    form("dismiss", queues.dismiss_exceptions),
    shown("/approvals", "approvals.html"),
    shown("/approvals/<id>", "approval.html"),
    form("decide", approvals.decide),
    shown("/confirmations/<id>", "confirmation.html"),
    download("/confirmations/<id>/arguments", confirmations.confirmation_arguments),
    form("confirm", confirmations.confirm),
    form("decline", confirmations.decline),
]
