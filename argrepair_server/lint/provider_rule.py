from collections.abc import Iterator

from . import providers, strict_mode
from .base import Lint
from .finding import Finding
from .subject import Subject


class ProviderRule(Lint, name="provider-rule", severity="warning"):
    """A provider named under `providers` in the settings does not take this definition as written.

    The rules of strict mode apply only to a tool with `strict: true`. Providers change their rules, and some
    frameworks rewrite a schema before they send it, so this is a warning.

    Providers: anthropic
    Before: {"name": "files.read", "input_schema": {"type": "object"}}
    After: {"name": "files_read", "input_schema": {"type": "object"}}
    """


def check(subject: Subject) -> Iterator[Finding]:
    for provider in dict.fromkeys(subject.providers):
        breaches = list(providers.breaches(subject, provider))
        if subject.body.get("strict") is True:
            breaches += strict_mode.breaches(subject, provider)
        for breach in breaches:
            report = ProviderRule.at_key if breach.on_key else ProviderRule.at_value
            yield report(breach.where, f"{providers.PROVIDERS[provider].title} {breach.clause}", breach.fix)
