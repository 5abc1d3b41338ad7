from hub.api import streams
from hub.api.routes import Route
from hub.operations import events

ROUTES = [
    Route("GET", "/v1/tasks/{id}/events", events.task_events),
    Route("GET", "/v1/tasks/{id}/events/latest", events.latest_events),
    Route("GET", "/v1/notifications", events.notifications),
    Route("GET", "/v1/notifications/stream", streams.over_sse),
    Route("WEBSOCKET", "/v1/notifications/ws", streams.over_websocket),
    Route("GET", "/v1/events", events.admin_events),
    Route("GET", "/v1/events/{seq}/content", events.event_content),
]
