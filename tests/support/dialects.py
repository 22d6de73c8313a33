"""Writing calls in each dialect, and running a text through the reply machine."""

import json

from argrepair_server.core.cascade.engine.run import repair
from argrepair_server.core.policy.policy import Profile
from argrepair_server.core.reply.events import Stop, Text
from argrepair_server.core.reply.gate import Gate
from argrepair_server.core.reply.machine import Machine, ReplyContext
from argrepair_server.core.reply.offer import Offer
from argrepair_server.workspace.registry import Registry
from tests.support.tools import BOOLEAN, INTEGER, STRING, array, obj, tool

TOOLS = [
    tool(obj("text", text=STRING, note=STRING, n=INTEGER, flag=BOOLEAN, tags=array(STRING), at=obj(x=INTEGER)), "save"),
    tool(obj(), "list_all"),
]
_STANDARD = Profile()
_REGISTRY = Registry()
_REGISTRY.register(TOOLS)


def run(pieces, reason="stop", *, streams=True, confirmed=False, profile=_STANDARD):
    """What was released before the stop, all the prose, and each call's name with its arguments or its code."""
    toolbox = _REGISTRY.toolbox
    terms = ReplyContext(toolbox, profile, lambda call: repair(call, toolbox), confirmed=confirmed)
    machine, gate = Machine(terms), Gate(Offer(toolbox))
    early = "".join(map(gate.feed, pieces)) if streams else ""
    outcomes = [verdict.outcome for verdict in machine.judge([*map(Text, pieces), Stop(reason)])]
    assert not any(outcome.bug for outcome in outcomes)
    assert machine.content.startswith(early.rstrip())
    results = [outcome.result for outcome in outcomes]
    return early, machine.content, [(r.name, r.problems[0].code if r.problems else r.arguments) for r in results]


def dumps(value):
    return json.dumps(value, ensure_ascii=False)


def raw(value):
    return value if isinstance(value, str) else dumps(value)


def envelope(name, arguments, keys=("name", "arguments")):
    return dumps(dict(zip(keys, (name, arguments), strict=True)))


def each(form, between=""):
    return lambda calls: between.join(form(name, arguments) for name, arguments in calls)


def wrapped(before, calls, after=""):
    return lambda given: before + calls(given) + after


def tags(head, member, end):
    return lambda name, arguments: head(name) + "".join(member(*pair) for pair in arguments.items()) + end


def python(name, arguments):
    return f"{name}({', '.join(f'{key}={value!r}' for key, value in arguments.items())})"


def gemma(value, quote):
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{gemma(item, quote)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(gemma(item, quote) for item in value) + "]"
    return quote + value + quote if isinstance(value, str) else dumps(value)


M3 = "]<]minimax[>["


def element(key, value):
    if isinstance(value, (dict, list)):
        pairs = value.items() if isinstance(value, dict) else [("item", item) for item in value]
        value = "".join(element(*pair) for pair in pairs)
    return f"{M3}<{key}>{raw(value)}{M3}</{key}>"


def invoke(prefix="", flags=False):
    def member(key, value):
        flag = f' string="{dumps(isinstance(value, str))}"' if flags else ""
        return f'<{prefix}parameter name="{key}"{flag}>{raw(value)}</{prefix}parameter>\n'

    return tags(lambda name: f'<{prefix}invoke name="{name}">\n', member, f"</{prefix}invoke>\n")


def k3(key, value):
    kind = "string" if isinstance(value, str) else "object"
    return f'<|open|>argument key="{key}" type="{kind}"<|sep|>{raw(value)}<|close|>argument<|sep|>'


def minicpm(key, value):
    text = raw(value)
    is_plain = set(text).isdisjoint("<&\n")
    return f'<param name="{key}">{text if is_plain else f"<![CDATA[{text}]]>"}</param>\n'


def deepseek(form):
    calls = each(lambda *call: f"<｜tool▁call▁begin｜>{form(*call)}<｜tool▁call▁end｜>")
    return wrapped("<｜tool▁calls▁begin｜>", calls, "<｜tool▁calls▁end｜>")


LIST = wrapped("[", each(envelope, ", "), "]")
MARKED = {
    "hermes": each(lambda *call: f"<tool_call>\n{envelope(*call)}\n</tool_call>", "\n"),
    "qwen-xml": each(
        tags(
            "<tool_call>\n<function={}>\n".format,
            lambda key, value: f"<parameter={key}>\n{raw(value)}\n</parameter>\n",
            "</function>\n</tool_call>",
        ),
        "\n",
    ),
    "glm": each(
        tags(
            "<tool_call>{}".format,
            lambda key, value: f"<arg_key>{key}</arg_key><arg_value>{raw(value)}</arg_value>",
            "</tool_call>",
        )
    ),
    "kimi-k2": wrapped(
        "<|tool_calls_section_begin|>",
        each(lambda n, a: f"<|tool_call_begin|>functions.{n}:0<|tool_call_argument_begin|>{dumps(a)}<|tool_call_end|>"),
        "<|tool_calls_section_end|>",
    ),
    "kimi-k3": wrapped(
        "<|open|>tools<|sep|>",
        each(tags('<|open|>call tool="{}" index="1"<|sep|>'.format, k3, "<|close|>call<|sep|>")),
        "<|close|>tools<|sep|>",
    ),
    "deepseek-v3": deepseek(lambda n, a: f"function<｜tool▁sep｜>{n}\n```json\n{dumps(a)}\n```"),
    "deepseek-v3.1": deepseek(lambda n, a: f"{n}<｜tool▁sep｜>{dumps(a)}"),
    "dsml": wrapped("<｜DSML｜tool_calls>\n", each(invoke("｜DSML｜", flags=True)), "</｜DSML｜tool_calls>"),
    "invoke": wrapped("<minimax:tool_call>\n", each(invoke()), "</minimax:tool_call>"),
    "atem": wrapped("<atem:function_calls>\n", each(invoke("atem:")), "</atem:function_calls>"),
    "minicpm": each(tags('<function name="{}">\n'.format, minicpm, "</function>"), "\n"),
    "hermes attributes": each(lambda n, a: f'<tool_call id="c1" name="{n}">\n{dumps(a)}\n</tool_call>', "\n"),
    "minimax-m3": wrapped(
        f"{M3}<tool_call>\n",
        each(tags(f'{M3}<invoke name="{{}}">'.format, element, f"{M3}</invoke>\n")),
        f"{M3}</tool_call>",
    ),
    "mistral-list": wrapped("[TOOL_CALLS] ", LIST),
    "mistral": each(lambda n, a: f"[TOOL_CALLS]{n}[ARGS]{dumps(a)}"),
    "llama-json": wrapped("<|python_tag|>", each(lambda *call: envelope(*call, ("name", "parameters")), "; ")),
    "llama-tag": each(lambda n, a: f"<function={n}>{dumps(a)}</function>"),
    "pythonic": wrapped("<|python_start|>[", each(python, ", "), "]<|python_end|>"),
    "harmony": each(
        lambda n, a: f"<|start|>assistant<|channel|>commentary to=functions.{n} json<|message|>{dumps(a)}<|call|>"
    ),
    "gemma": each(lambda n, a: "<|tool_call>call:" + n + gemma(a, '<|"|>') + "<tool_call|>"),
    "function-gemma": each(lambda n, a: f"<start_function_call>call:{n}{gemma(a, '<escape>')}<end_function_call>"),
    "granite": wrapped("<|tool_call|>", LIST),
    "phi": wrapped("functools", LIST),
    "cohere": wrapped(
        "<|START_ACTION|>[", each(lambda *call: envelope(*call, ("tool_name", "parameters")), ",\n"), "]<|END_ACTION|>"
    ),
    "react": each(lambda n, a: f"Action: {n}\nAction Input: {dumps(a)}", "\n"),
    "tool-tag": each(
        lambda n, a: f"<{n}>\n" + "".join(f"<{key}>{raw(value)}</{key}>\n" for key, value in a.items()) + f"</{n}>",
        "\n",
    ),
}
UNMARKED = {
    "json": each(envelope, "\n"),
    "json fenced": wrapped("```json\n", LIST, "\n```"),
    "json message": wrapped('{"tool_calls": ', LIST, "}"),
    "pythonic bare": wrapped("[", each(python, ", "), "]"),
}
FORMS = MARKED | UNMARKED
