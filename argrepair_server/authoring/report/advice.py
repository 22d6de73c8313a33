"""The words for a fault: what went wrong, and what the tool's author can do about it."""

import json

from ...core.schema.dialects import BOUNDS, COUNTS
from ...telemetry.counter_key import OTHER
from ...telemetry.relevance import ABOUT_A_KEY
from .fault import Fault

_FAILURES = {
    "required": "is missing",
    "type": "has the wrong type",
    "pattern": "has the wrong form",
    **dict.fromkeys(("enum", "const"), "is not an allowed value"),
    **dict.fromkeys(BOUNDS, "is out of range"),
    **dict.fromkeys(COUNTS, "is too long or too short"),
    "multipleOf": "is not a multiple of its step",
    **dict.fromkeys(("anyOf", "oneOf"), "fits no single one of its forms"),
}
_BY_KEYWORD = {
    "required": "Say in the description that it is required, or make it optional with a default.",
    "dependentRequired": "Say in its description which property it must come with.",
    "type": "Give an example value in its description, or accept the type that models send.",
    "enum": "List the allowed values in its description, or allow more.",
    "const": "Name the allowed value in its description.",
    "pattern": "Give an example value in its description, or loosen the pattern.",
    **dict.fromkeys((*BOUNDS, *COUNTS), "State the limit in its description, or loosen it."),
    **dict.fromkeys(("anyOf", "oneOf"), "Give an example of each form, or split it into simpler parameters."),
}
_BY_CODE = {
    "unknown-tool": ("names no known tool", "Check that the prompt names only the tools that are offered."),
    "tool-not-allowed": ("is outside the model's allowlist", "Stop offering the tool to this model, or allow it."),
    "truncated": ("was cut off", "Raise the model's limit on output tokens, or let the tool take smaller pieces."),
    "unconfirmed": (
        "is written as text, beside prose",
        "Turn on the server's tool parser, or set the model's dialects.",
    ),
    "renamed": ("is sent under another name", 'Add an alias, or set renames: "run" if no hook looks at the keys.'),
    "too-large": ("is past a limit", "Let the tool take smaller pieces."),
    "unparseable": ("is not JSON", "Turn on the provider's strict mode, or constrained decoding."),
    "ambiguous-parse": ("has two readings", "Turn on the provider's strict mode, or constrained decoding."),
    "not-an-object": ("is not an object", "Give an example call in the tool's description."),
    "ambiguous-value": ("has two readings", "Give an example value in its description, or accept fewer types."),
    "ambiguous-donor": ("is missing beside undeclared keys", "Name it in the tool's description."),
    "path-control": ("holds a control character", "Ask for forward slashes in its description."),
    "internal-error": ("met a bug in argrepair", "Please report it, with the place that argrepair.log gives."),
}
_OF_A_KEY = {
    "unknown-key": "is not a parameter",
    "passed-key": "is not a parameter",
    "near-miss-key": "is a near miss",
    "stray-key": "is not a parameter, but means something",
    "ambiguous-alias": "has no single property to be renamed to",
}
STRICTER = "The schema is stricter than the tool."
_GUESSES = ("key-typo", "adopt-donor")


def is_bystander(fault: Fault) -> bool:
    """A key that was only beside a missing property. Unless it is an alias, it caused no refusal."""
    return fault.is_key and fault.code in ("invalid", "ambiguous-donor") and not fault.keyword


def _is_for_json_text(fault: Fault) -> bool:
    return fault.may_open and not fault.is_key


def what(fault: Fault) -> str:
    if fault.fate == "repaired":
        renamed = fault.is_key and fault.meant
        return f"is sent for {fault.meant} ({fault.code})" if renamed else f"needs a repair ({fault.code})"
    if _is_for_json_text(fault):
        return "is sent as JSON, not as a string (type)"
    if fault.keyword:
        return f"{_FAILURES.get(fault.keyword, 'breaks a rule of its schema')} ({fault.keyword})"
    if fault.code == "renamed" and fault.is_key:
        return f"is sent for {fault.alias or 'a property'} (renamed)"
    if fault.displaces or is_bystander(fault):
        return f"is sent while {fault.displaces or fault.alias or 'a required property'} is missing"
    if fault.code in ABOUT_A_KEY:
        close = {"near-miss-key": f"is a near miss of {fault.meant}"}.get(fault.code, f"may mean {fault.meant}")
        return f"{close if fault.meant else _OF_A_KEY.get(fault.code, 'is not a parameter')} ({fault.code})"
    return f"{_BY_CODE.get(fault.code, ('fails its schema',))[0]} ({fault.code})"


def advice(fault: Fault) -> str:
    if fault.is_mended:
        return f"Nothing more: the settings now have {'an alias' if fault.is_key else 'stringify'} for it."
    if fault.fate == "repaired":
        if fault.code in _GUESSES:
            return f'This was a guess. Check that it means "{fault.meant}".'
        return "Nothing is needed." if fault.is_key else "Nothing is needed; an example in its description may help."
    if fault.is_too_strict:
        mend = "Declare this key" if fault.is_key else "Loosen it here"
        return f"{STRICTER} {mend} if the tool is meant to take such calls, or else have the tool reject them."
    if fault.alias:
        return f'Add "{fault.name}" as an alias of "{fault.alias}".'
    if fault.displaces:
        return f'Name "{fault.displaces}" in the description, and say how it differs from "{fault.name}".'
    if _is_for_json_text(fault):
        return 'If it holds JSON text, set it to "stringify". If not, give an example in its description.'
    if fault.is_key and (fault.code in ABOUT_A_KEY or is_bystander(fault)):
        return _for_a_key(fault)
    if fault.keyword or fault.code not in _BY_CODE:
        return _BY_KEYWORD.get(fault.keyword, "State the rule in its description, with an example.")
    return _BY_CODE[fault.code][1]


def _for_a_key(fault: Fault) -> str:
    if fault.name == OTHER:
        return "It may be a value, so it was not kept. Use --record to see such calls."
    if fault.code == "ambiguous-alias":
        return "Say in the description which parameter to use, and that one is enough."
    if fault.meant:
        return f"If it means {fault.meant}, name that in the description. If not, declare it."
    if fault.code == "stray-key":
        return "Declare it and act on it, or say in the description that the tool cannot."
    if fault.is_warning:
        return 'The tool may ignore it. Declare it, or set unknownKeys: "refuse" to send such calls back.'
    generated = ' If a generator closed the object, set origin: "generated".' if fault.may_open else ""
    return f"Declare it if the tool should take it, or list the parameters in the description.{generated}"


def setting(fault: Fault) -> str:
    if not (fault.alias or _is_for_json_text(fault)) or fault.is_mended or fault.is_too_strict:
        return ""
    table, *pair = ("aliases", fault.name, fault.alias) if fault.alias else ("fields", fault.place, "stringify")
    tool, key, value = (json.dumps(text, ensure_ascii=False) for text in (fault.label, *pair))
    return f"tools: {{{tool}: {{{table}: {{{key}: {value}}}}}}}"
