"""What a skill's `inputs` asks of a run's input, in any of the forms in which skills write it."""

from jsonschema_rs import Validator

from store import fitting
from store.errors import Code, HubError
from store.jsontext import Json, JsonObject

TRIGGER = "trigger"  # the key under which the hub tells a bot's run what caused it
_KEYWORDS = {"$schema", "properties"}
_TYPES = ("string", "integer", "number", "boolean", "array", "object")


def require_usable(skill: str, declared: Json) -> None:
    _validator(skill, _schema(declared))


def require_given(skill: str, declared: Json, given: JsonObject, *, approved: bool, triggered: bool) -> None:
    """A schema can take any time to evaluate, so one that nobody has approved is held only to its names."""
    schema = _schema(declared)
    validator = _validator(skill, schema)  # first, since a trial's draft has passed no check
    if triggered:
        any_trigger = schema.get("properties", {}) | {TRIGGER: {}}
        validator, given = _validator(skill, schema | {"properties": any_trigger}), given | {TRIGGER: {}}
    if missing := [name for name in schema.get("required", ()) if name not in given]:
        message = f"{skill} needs {missing[0][:100]!r} in its input."
        raise HubError(Code.INVALID_PAYLOAD, message, missing=missing)
    if approved:
        fitting.require_fit(validator, given, f"The input does not fit the `inputs` of {skill}")


def _validator(skill: str, schema: JsonObject) -> Validator:
    return fitting.compiled(schema, f"The `inputs` of {skill}", "Mend its skillpack.json.")


def _schema(declared: Json) -> JsonObject:
    """It is a JSON Schema already, or else fields: in a list, or as an object's keys."""
    if isinstance(declared, dict) and (declared.get("type") == "object" or declared.keys() & _KEYWORDS):
        return declared
    fields = declared if isinstance(declared, dict) else dict(map(_named, declared))
    described = {
        name: field if isinstance(field, dict) else {"type": field} for name, field in fields.items()
    }
    return {
        "required": [
            name for name, field in described.items() if field.get("required", "default" not in field)
        ],
        "properties": {
            name: {"type": field["type"]} for name, field in described.items() if field.get("type") in _TYPES
        },
    }


def _named(field: Json) -> tuple[str, Json]:
    name = field.get("name") if isinstance(field, dict) else field
    if not isinstance(name, str):
        message = "Each of `inputs` in skillpack.json must be a name, or an object with a `name`."
        raise HubError(Code.INVALID_PAYLOAD, message)
    return name, field if isinstance(field, dict) else {}
