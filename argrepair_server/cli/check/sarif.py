"""Findings as SARIF 2.1.0, which code scanning reads."""

import os
from urllib.parse import quote

from ...authoring.check import codes
from ...core.lint import reference
from ...core.syntax.values import Json
from ...version import __version__
from ...workspace.files.source import FileFinding
from .rows import SERVER, about, row, shown_path

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}


def log(findings: list[FileFinding]) -> dict[str, Json]:
    articles = {**reference.articles(), **codes.articles()}
    used = sorted({finding.code for finding in findings})
    driver = {"name": "argrepair", "version": __version__, "rules": [_rule(articles[code]) for code in used]}
    results = [_result(finding, used.index(finding.code)) for finding in findings]
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(article: reference.LintArticle) -> dict[str, Json]:
    whole = f"{article.summary}\n\n{article.details}".strip()
    return {
        "id": article.name,
        "shortDescription": {"text": article.summary},
        "fullDescription": {"text": whole},
        "help": {"text": whole},
        "defaultConfiguration": {"level": _LEVELS[article.severity]},
    }


def _result(finding: FileFinding, rule: int) -> dict[str, Json]:
    location: dict[str, Json] = {}
    if finding.path != SERVER:
        fields, path = row(finding), shown_path(finding.path)
        uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
        start = {"startLine": fields["line"], "startColumn": fields["column"]}
        region = {**start, "endLine": fields["endLine"], "endColumn": fields["endColumn"]}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    if finding.tool:
        location["logicalLocations"] = [
            {"name": finding.tool, "fullyQualifiedName": about(finding), "kind": "function"}
        ]
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        "level": _LEVELS[finding.severity],
        "message": {"text": _literal(finding.message)},
        "locations": [location] if location else [],
    }


def _literal(message: str) -> str:
    """SARIF reads [text](target) as a link, and a message quotes names that anyone may have written."""
    return message.replace("](", "] (")
