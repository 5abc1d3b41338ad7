from hub.api.routes import Route
from hub.operations import calls, runs, steering, tasks

ROUTES = [
    Route("GET", "/v1/tools", calls.list_tools),
    Route("POST", "/v1/tools/{name}/call", calls.call_tool, lambda settings: settings.max_call_bytes),
    Route("POST", "/v1/tasks", runs.submit, lambda settings: settings.max_call_bytes),
    Route("GET", "/v1/tasks", tasks.list_tasks),
    Route("GET", "/v1/tasks/{id}", tasks.show_task),
    Route("GET", "/v1/tasks/{id}/input", tasks.task_input),
    Route("GET", "/v1/tasks/{id}/result", tasks.task_result),
    Route("POST", "/v1/tasks/{id}/input", steering.give_input, lambda settings: settings.max_call_bytes),
    Route("POST", "/v1/tasks/{id}/cancel", steering.cancel),
    Route("POST", "/v1/tasks/{id}/reconcile", steering.reconcile),
]
