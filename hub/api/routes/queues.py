from hub.api.routes import Route
from hub.operations import queues

ROUTES = [
    Route("GET", "/v1/queues", queues.work_queues),
    Route("GET", "/v1/queues/{queue}", queues.queue_items),
    Route("POST", "/v1/queues/exceptions/dismiss", queues.dismiss_exceptions),
    Route("POST", "/v1/tasks/{id}/assignment", queues.assign),
]
