import re
from collections.abc import Iterator

from ...schema.formats import name_of
from ..base import Lint, removing, safe, setting_to
from ..finding import Finding
from ..subject import Subject
from .breach import Breach
from .providers import Provider, named


class ProviderRule(Lint, name="provider-rule", severity="warning"):
    """A target, named by `check --target` or under `providers` in the settings, does not take this definition.

    The rules of strict mode apply to a tool with `strict: true`, and to every tool under `openai-strict` or
    `anthropic-strict`. It is only a warning, since rules change and frameworks may rewrite a schema.

    Providers: anthropic
    Before: {"name": "files.read", "input_schema": {"type": "object"}}
    After: {"name": "files_read", "input_schema": {"type": "object"}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    for name, provider, is_strict in named(subject.providers):
        has_schema = bool(subject.parts) and not subject.rejection
        always = [*_of_definition(subject, name, provider), *(provider.always(subject) if has_schema else ())]
        found = [(provider.title, breach) for breach in always]
        if has_schema and provider.in_strict_mode and (is_strict or subject.body.get("strict") is True):
            # A keyword that no mode takes there is reported once.
            said = {breach.where for breach in always} - {part.where for part in subject.parts}
            strict = (breach for breach in provider.in_strict_mode(subject) if breach.where not in said)
            found += [(f"{provider.title} in strict mode", breach) for breach in strict]
        for who, breach in found:
            report = ProviderRule.at_key if breach.on_key else ProviderRule.at_value
            yield report(breach.where, f"{who} {breach.clause}", breach.fix)


def _of_definition(subject: Subject, name: str, provider: Provider) -> Iterator[Breach]:
    if (tool := name_of(subject.definition)) and not re.fullmatch(provider.name, tool, re.ASCII):
        yield Breach(subject.where_name, f"takes names of {provider.name_in_words}. Rename the tool.", False)
    if name == "bedrock" and subject.body.get("description") == "":
        where = (*subject.where_body, "description")
        fix = safe(removing("Remove the description", [where]))
        yield Breach(where, "rejects an empty description. Write one.", False, fix)
    # In another provider's format, the schema is added when the tool is converted.
    if name == "mcp" and subject.tool and not (subject.parts or subject.where_body or "type" in subject.definition):
        fix = safe(setting_to("Add an empty schema", ("inputSchema",), {"type": "object", "properties": {}}))
        yield Breach(
            subject.where_name, 'wants "inputSchema", even for a tool without parameters. Add one.', False, fix
        )
