"""Builds docs/lints.md from the docstrings: python -m tests.docs.lint_reference"""

from argrepair_server.lint.providers import PROVIDERS
from argrepair_server.lint.reference import articles
from tests.docs.rule_reference import paragraphs
from tests.support.tools import PROJECT

PAGE = PROJECT / "docs" / "lints.md"
HEAD = """\
<!-- Built from the docstrings by `python -m tests.docs.lint_reference`. Edit those, not this page. -->

# Lints

A lint is a check on a [tool definition](tools.md). The editor and `argrepair check` report it under its code, and
`argrepair explain CODE` prints its entry. Later versions may add codes, and a released one never changes.

A definition that registration would reject always has an error. Most warnings and hints need a schema that can be
read, and appear once it can. A definition under `$defs` that nothing uses is checked only for a remote `$ref`.
"""
PROVIDER_RULES = """\
| Provider | Every tool | With `strict: true` |
| --- | --- | --- |
| `openai` | {openai} | An object root without `anyOf`; every property required; every object closed; no `allOf`, \
`not`, `if`, `dependentRequired` or `dependentSchemas`; at most 5,000 properties, 1,000 enum members and 10 levels |
| `anthropic` | {anthropic}; no `oneOf`, `anyOf` or `allOf` at the root | Every object closed; no recursion, `oneOf`, \
`not`, numeric bounds, string lengths, `maxItems` or `minItems` above 1; no object or array in an enum; no lookaround, \
backreference or word boundary in a pattern |
| `gemini` | {gemini}; parameter names of up to 64 letters, digits and `_`. Under `parameters`: no `$schema`, `const`, \
list of types, exclusive bound, `multipleOf`, `propertyNames` or `additionalProperties` | |
| `bedrock` | {bedrock}; no empty description | |
| `mcp` | {mcp} | |"""


def common_rules(provider):
    rules = ["A name of " + provider.name_in_words.replace("_", r"\_")]
    rules += ['`"type": "object"` at the root'] if provider.wants_object_root else []
    rules += [f"at most {provider.max_tools} tools"] if provider.max_tools else []
    return "; ".join(rules)


def page():
    rows = (f"| [`{item.name}`](#{item.name}) | {item.severity} | {item.summary} |" for item in articles().values())
    parts = [HEAD.rstrip(), "\n".join(("| Code | Severity | Meaning |", "| --- | --- | --- |", *rows))]
    for article in articles().values():
        text = f"{article.severity.capitalize()}. {article.summary}\n\n{article.details}"
        example = "".join(f"{label + ':':<7} {line}\n" for label, line in article.example.items())
        parts += [f"## {article.name}", *paragraphs(text), f"```text\n{example}```"]
        if article.name == "provider-rule":
            parts.append(PROVIDER_RULES.format(**{name: common_rules(item) for name, item in PROVIDERS.items()}))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
