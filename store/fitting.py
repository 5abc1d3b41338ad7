"""Users' JSON Schemas: compiling one, and holding a value to it, with a refusal of one line."""

import re

import jsonschema_rs
from jsonschema_rs import Validator

from store import jsontext
from store.errors import Code, HubError
from store.jsontext import Json

_FORM_DEPTH = 8  # a form's deepest field, a list of titled choices, takes six levels
_REFERENCE = re.compile(rb'"\$\w*[rR]ef":')


def is_form(schema: Json) -> bool:
    """Whether it is shallow and has no references. Any other can take exponential time to evaluate."""
    return not (jsontext.nests_deeper(schema, _FORM_DEPTH) or _REFERENCE.search(jsontext.encode(schema)))


def compiled(schema: Json, whose: str, advice: str = "") -> Validator:
    """Formats are only annotations, no `$ref` leaves the schema, and no message repeats a value."""
    try:
        if not isinstance(schema, dict):
            raise ValueError("it is missing, or is no object")
        return jsonschema_rs.validator_for(schema, validate_formats=False, offline=True, mask="the value")
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        message = f"{whose} cannot be used: {str(error).splitlines()[0][:200]}. {advice}"
        raise HubError(Code.INVALID_PAYLOAD, message.rstrip()) from None


def require_fit(validator: Validator, value: Json, misfit: str) -> None:
    """`misfit` begins the refusal, which goes on with the place and the cause."""
    try:
        validator.validate(value)
    except jsonschema_rs.ValidationError as error:
        place = "/".join(map(str, error.instance_path))[:200]
        cause = f"{place}: {error.message[:500]}" if place else error.message[:500]
        raise HubError(Code.INVALID_PAYLOAD, f"{misfit}: {cause}.", path=place) from None
