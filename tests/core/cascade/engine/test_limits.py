"""The engine does as much work as the docs promise, and past that says which limit it met."""

from tests.support.slow_schemas import nested
from tests.support.tools import INTEGER, STRING, obj, outcome, result_of


def test_a_value_gets_thirty_two_rounds_of_repairs():
    def wrapped(times):
        return nested(times, {"path": "a"}, lambda inner: {"arguments": inner})

    schema = obj("path", path=STRING)
    assert outcome(schema, wrapped(32)) == {"path": "a"}
    result = result_of(schema, wrapped(33))
    assert result.problems[0].code == "too-large" and "32 rounds" in result.error


def test_the_branches_tried_on_a_value_are_limited_by_the_size_of_the_schema():
    def unions(count):
        pairs = [[{**INTEGER, "minimum": -n}, {**INTEGER, "maximum": 100 + n}] for n in range(count)]
        return obj(v={"allOf": [{"anyOf": pair} for pair in pairs]})

    assert outcome(unions(9), {"v": "5"}) == {"v": 5}  # 1,022 branches
    result = result_of(unions(10), {"v": "5"})
    assert result.problems[0].code == "too-large" and "unions" in result.error
    assert outcome(obj(v={"anyOf": [{"const": n} for n in range(1500)]}), {"v": "5"}) == {"v": 5}
