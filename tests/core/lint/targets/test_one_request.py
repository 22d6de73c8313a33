import pytest

from argrepair_server.core.lint.targets.providers import in_one_request


@pytest.mark.parametrize("wrapper", [None, "function", "toolSpec", "custom"])
@pytest.mark.parametrize("count", [20, 21])
def test_a_strict_tool_counts_towards_the_limit_in_any_wrapper(wrapper, count):
    schema = {"type": "object", "properties": {}, "additionalProperties": False}
    bodies = [{"name": f"t{number}", "strict": True, "input_schema": schema} for number in range(count)]
    messages = in_one_request([{wrapper: body} if wrapper else body for body in bodies], ("anthropic",))
    assert any("at most 20 strict tools" in message for message in messages) == (count > 20)
