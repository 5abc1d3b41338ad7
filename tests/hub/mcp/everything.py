"""An upstream with the tools, prompts and resources that the conformance suite asks for. It speaks 2026-07-28."""

import json
import sys
import threading
import time

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
IMAGE = {"type": "image", "data": PIXEL, "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": "UklGRiQAAABXQVZF", "mimeType": "audio/wav"}
STRING = {"type": "string"}
SLOW_SECONDS = 0.55  # in place of the few seconds that the suite asks for
LOCK = threading.Lock()


def send(**members):
    with LOCK:
        print(json.dumps({"jsonrpc": "2.0", **members}), flush=True)


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


def gives(*blocks, **members):
    return lambda params: {"content": blocks, **members}


def says(*blocks):
    return {"messages": [{"role": "user", "content": block} for block in blocks]}


def asks(*rounds, then=lambda answers: {"content": [text(f"Completed, state-ok: {answers}")]}):
    """Each round has its forms by key, and each form its fields."""

    def run(params):
        done = int(params.get("requestState", 0))
        if done == len(rounds):
            return then(params["inputResponses"])
        forms = {
            key: {
                "method": "elicitation/create",
                "params": {
                    "message": f"About {key}?",
                    "requestedSchema": {"type": "object", "properties": fields},
                },
            }
            for key, fields in rounds[done].items()
        }
        return {"resultType": "input_required", "inputRequests": forms, "requestState": str(done + 1)}

    return run


def with_progress(params):
    for progress in (0, 50, 100):
        send(
            method="notifications/progress",
            params={"progressToken": params["_meta"]["progressToken"], "progress": progress, "total": 100},
        )
        time.sleep(0.02)
    return {"content": [text("Done.")]}


def slow(params):
    wanted = params["arguments"].get("seconds", 1)
    time.sleep(SLOW_SECONDS if 0 < wanted < 10 else wanted)
    return {"content": [text("Computed.")]}


def titled(*values):
    return [{"const": value, "title": value.title()} for value in values]


DEFAULTS = {
    "name": STRING | {"default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": STRING | {"enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}
OPTIONS = STRING | {"enum": ["option1", "option2", "option3"]}
ENUMS = {
    "untitledSingle": OPTIONS,
    "titledSingle": STRING | {"oneOf": titled("value1", "value2")},
    "legacyEnum": STRING | {"enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
    "untitledMulti": {"type": "array", "items": OPTIONS},
    "titledMulti": {"type": "array", "items": {"anyOf": titled("value1", "value2")}},
}
NAME = {"name": STRING}
TOOLS = {
    "test_simple_text": gives(text("Simple.")),
    "test_image_content": gives(IMAGE),
    "test_audio_content": gives(AUDIO),
    "test_embedded_resource": gives(embedded("test://embedded-resource")),
    "test_multiple_content_types": gives(text("Mixed."), IMAGE, embedded("test://mixed-content-resource")),
    "test_error_handling": gives(text("It failed."), isError=True),
    "test_tool_with_progress": with_progress,
    "test_logging_tool": gives(text("Quiet.")),
    "test_custom_headers": gives(text("Routed.")),
    "json_schema_2020_12_tool": gives(text("Valid.")),
    "test_elicitation": asks({"user": {"username": STRING, "email": STRING}}),
    "test_elicitation_sep1034_defaults": asks({"defaults": DEFAULTS}),
    "test_elicitation_sep1330_enums": asks({"enums": ENUMS}),
    "test_streaming_elicitation": asks({"user_name": NAME}),
    "test_input_required_result_elicitation": asks({"user_name": NAME}),
    "test_input_required_result_capabilities": asks({"user_name": NAME}),
    "test_input_required_result_request_state": asks({"confirm": {"ok": {"type": "boolean"}}}),
    "test_input_required_result_tampered_state": asks({"confirm": {"ok": {"type": "boolean"}}}),
    "test_input_required_result_multi_round": asks({"step1": NAME}, {"step2": {"color": STRING}}),
    "greet": lambda params: {"content": [text(f"Hello, {params['arguments'].get('name')}!")]},
    "slow_compute": slow,
    "failing_job": lambda params: slow(params) | {"isError": True},
    "confirm_delete": asks({"confirm": {"confirm": {"type": "boolean"}}}),
    "multi_input": asks({"name": NAME, "confirm": {"confirm": {"type": "boolean"}}}),
}
SCHEMAS = {
    "test_custom_headers": {"properties": {"region": STRING | {"x-mcp-header": "Region"}}},
    "json_schema_2020_12_tool": {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "$defs": {"address": {"$anchor": "addressDef", "type": "object"}},
        "properties": {"address": {"$ref": "#/$defs/address"}, "phone": STRING, "email": STRING},
        "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
        "if": {"required": ["address"]},
        "then": {"required": ["phone"]},
        "else": {"required": ["email"]},
        "additionalProperties": False,
    },
}
PROMPTS = {
    "test_simple_prompt": lambda params: says(text("Simple.")),
    "test_prompt_with_arguments": lambda params: says(text(json.dumps(params["arguments"]))),
    "test_prompt_with_embedded_resource": lambda params: says(embedded(params["arguments"]["resourceUri"])),
    "test_prompt_with_image": lambda params: says(IMAGE, text("Look.")),
    "test_input_required_result_prompt": asks(
        {"user_context": {"context": STRING}}, then=lambda _: says(text("Asked."))
    ),
}
ARGUMENTS = {
    "test_prompt_with_arguments": ["arg1", "arg2"],
    "test_prompt_with_embedded_resource": ["resourceUri"],
}
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Static."},
    "test://static-binary": {"mimeType": "image/png", "blob": PIXEL},
}


def read(params):
    uri = params["uri"]
    content = RESOURCES.get(uri) or {"mimeType": "text/plain", "text": f"The data at {uri}"}
    return {"contents": [{"uri": uri, **content}], "ttlMs": 60_000, "cacheScope": "public"}


def listing(member, entries):
    return lambda params: {
        member: [entry | {"description": f"The {entry['name']} entry."} for entry in entries]
    }


METHODS = {
    "server/discover": lambda params: {
        "supportedVersions": ["2026-07-28"],
        "capabilities": {feature: {} for feature in sys.argv[1:] or ["tools", "prompts", "resources"]},
    },
    "tools/list": listing(
        "tools",
        [
            {
                "name": name,
                "inputSchema": {"type": "object"} | SCHEMAS.get(name, {}),
                "annotations": {"readOnlyHint": True},
            }
            for name in TOOLS
        ],
    ),
    "prompts/list": listing(
        "prompts",
        [
            {
                "name": name,
                "arguments": [{"name": each, "required": True} for each in ARGUMENTS.get(name, [])],
            }
            for name in PROMPTS
        ],
    ),
    "resources/list": listing("resources", [{"name": uri, "uri": uri} for uri in RESOURCES]),
    "resources/templates/list": listing(
        "resourceTemplates", [{"name": "data", "uriTemplate": "test://template/{id}/data"}]
    ),
    "tools/call": lambda params: TOOLS[params["name"]](params),
    "prompts/get": lambda params: PROMPTS[params["name"]](params),
    "resources/read": read,
}


def answer(request):
    send(id=request["id"], result={"resultType": "complete"} | METHODS[request["method"]](request["params"]))


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            threading.Thread(target=answer, args=[message], daemon=True).start()
