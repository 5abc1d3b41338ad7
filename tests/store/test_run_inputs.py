import pytest

from store.runs import inputs
from tests.hubs import refused

SCHEMA = {"type": "object", "properties": {"week": {"type": "integer"}}, "required": ["week"]}


def check(declared, given, approved=True, triggered=False):
    inputs.require_given("weekly", declared, given, approved=approved, triggered=triggered)


@pytest.mark.parametrize(
    "declared",
    [
        SCHEMA,
        {"week": "integer", "team": {"default": "all"}},
        {"week": {"type": "integer", "description": "Of the year"}, "team": {"required": False}},
        [{"name": "week", "type": "integer"}, {"name": "team", "type": "a team's name", "required": False}],
    ],
)
def test_every_form_of_inputs_is_checked(declared):
    check(declared, {"week": 12})
    with refused("INVALID_PAYLOAD", "weekly needs 'week' in its input"):
        check(declared, {"weak": 12})
    with refused("INVALID_PAYLOAD", 'week: the value is not of type "integer"'):
        check(declared, {"week": "12"})


def test_a_bots_trigger_fits_any_schema():
    check(SCHEMA | {"required": ["trigger"], "additionalProperties": False}, {"week": 1}, triggered=True)
    with refused("INVALID_PAYLOAD", "needs 'week'"):
        check(["week", "trigger"], {}, triggered=True)
    check(SCHEMA | {"$schema": "http://json-schema.org/draft-04/schema#"}, {"week": 1}, triggered=True)
    with refused("INVALID_PAYLOAD", "skillpack.json"):
        check({"properties": "text"}, {}, approved=False, triggered=True)


def test_a_schema_that_nobody_approved_is_held_only_to_its_names():
    check(SCHEMA, {"week": "12"}, approved=False)
    with refused("INVALID_PAYLOAD", "needs 'week'"):
        check(SCHEMA, {}, approved=False)


@pytest.mark.parametrize(
    "declared", [[3], [{"path": "a"}], SCHEMA | {"required": 1}, SCHEMA | {"$ref": "other.json"}]
)
def test_inputs_that_cannot_be_checked_are_refused(declared):
    with refused("INVALID_PAYLOAD", "skillpack.json"):
        inputs.require_usable("weekly", declared)
