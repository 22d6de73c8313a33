"""Builds docs/lints.md from the docstrings: python -m tests.docs.lint_reference"""

from argrepair_server.core.lint.reference import articles
from argrepair_server.core.lint.targets import anthropic, gemini, openai, strict
from argrepair_server.core.lint.targets.providers import PROVIDERS
from tests.docs.rule_reference import paragraphs
from tests.support.tools import PROJECT

PAGE = PROJECT / "docs" / "lints.md"
HEAD = """\
<!-- Built from the docstrings by `python -m tests.docs.lint_reference`. Edit those, not this page. -->

# Lints

A lint is a check on a [tool definition](tools.md). The editor and [`argrepair check`](check.md) report it under its
code, and `argrepair explain CODE` prints its entry. Later versions may add codes, and a released one never changes.
The settings can [silence a warning or a hint](settings.md#ignoring-lints).

A definition that registration would reject always has an error. Most warnings and hints need a schema that can be
read, and appear once it can. A definition under `$defs` that nothing uses is checked only for a remote `$ref`.
"""
PROVIDER_RULES = """\
| Target | Every tool |
| --- | --- |
| `openai` | {openai}; JSON Schema with `properties` at the root; no `oneOf`, `anyOf`, `allOf`, `enum` or `not` at the \
root; `items` on every array |
| `anthropic` | {anthropic}; JSON Schema; no `oneOf`, `anyOf` or `allOf` at the root; parameter names of up to 64 \
letters, digits and `_.-` |
| `gemini` | {gemini}. Under `parameters` alone: parameter names of up to 64 letters, digits and `_`; only strings in \
an enum; no list of types; no {not_in_gemini} |
| `bedrock` | {bedrock}; JSON Schema; no empty description |
| `mcp` | {mcp}; an `inputSchema`, in JSON Schema; each `x-mcp-header` a header's name, used once, on a string, an \
integer or a boolean that `properties` alone lead to |

JSON Schema means `"type": "object"` at the root, the standard names for types, and `required` only as a list.

| Strict mode | Rules |
| --- | --- |
| Both | Every object closed; a type for every value; no `oneOf` or lookaround; no string `format` but {formats} |
| `openai-strict` | Every property required; a `$ref` only to the root or its `$defs`, with nothing beside it; at most \
5,000 properties, 1,000 enum members, 120,000 characters of names and members, 15,000 characters in an enum of over \
250, and 10 levels; no {not_in_openai} |
| `anthropic-strict` | `format: uri` is allowed. No recursion; no `minItems` above 1; no object or array in an enum; \
no backreference or word boundary; no `type` or `properties` beside `anyOf`; no `$ref`, `anyOf` or `allOf` in an \
`allOf` of several schemas; at most 20 tools, with 24 optional parameters and 16 of several types among them; \
no {not_in_anthropic} |

The rules come from the providers' docs and SDKs, and from the errors that their APIs are reported to give. Tools are
counted by file."""


def quoted(words):
    return ", ".join(f"`{word}`" for word in words[:-1]) + f" or `{words[-1]}`"


def provider_rules():
    rules = {
        name: "A name of "
        + provider.name_in_words.replace("_", r"\_")
        + (f"; at most {provider.max_tools} tools" if provider.max_tools else "")
        for name, provider in PROVIDERS.items()
    }
    return PROVIDER_RULES.format(
        **rules,
        formats=quoted(strict.FORMATS),
        not_in_gemini=quoted(gemini.NOT_IN_PARAMETERS),
        not_in_openai=quoted(openai.NOT_IN_STRICT_MODE),
        not_in_anthropic=quoted(anthropic.NOT_IN_STRICT_MODE),
    )


def page():
    rows = (f"| [`{item.name}`](#{item.name}) | {item.severity} | {item.summary} |" for item in articles().values())
    parts = [HEAD.rstrip(), "\n".join(("| Code | Severity | Meaning |", "| --- | --- | --- |", *rows))]
    for article in articles().values():
        text = f"{article.severity.capitalize()}. {article.summary}\n\n{article.details}"
        example = "".join(f"{label + ':':<7} {line}\n" for label, line in article.example.items())
        parts += [f"## {article.name}", *paragraphs(text), f"```text\n{example}```"]
        if article.name == "provider-rule":
            parts.append(provider_rules())
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
