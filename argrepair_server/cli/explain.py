"""`argrepair explain`."""

import argparse
import difflib
import json
import textwrap

from ..authoring.check import codes
from ..core.cascade.order import STEPS
from ..core.cascade.reference import Article, articles
from ..core.lint.reference import LintArticle
from ..core.lint.reference import articles as lint_articles
from ..core.reply.dialects import DIALECT_NAMES
from . import UsageError


def _kind(article: Article | LintArticle) -> str:
    if isinstance(article, LintArticle):
        return f"{'code' if article.name in codes.articles() else 'lint'}, {article.severity}"
    kind = "code" if article.posture is None else f"rule, from posture {article.posture}"
    return f"{kind}; step {article.step}, {STEPS[article.step].title.lower()}"


def _print_article(article: Article | LintArticle) -> None:
    print(f"{article.name} ({_kind(article)})")
    for paragraph in filter(None, (article.summary, *article.details.split("\n\n"))):
        print(f"\n{textwrap.fill(paragraph, 100)}")
    if example := article.example:
        print()
        for label, text in (
            example if isinstance(article, LintArticle) else {**example, "After": example.get("After", "refused")}
        ).items():
            print(f"  {label + ':':<{max(map(len, example)) + 2}}{text}")


def _print_list(found: list[Article | LintArticle]) -> None:
    heading = None
    for article in found:
        if isinstance(article, LintArticle):
            section, kind = "Files and calls" if article.name in codes.articles() else "Lints", article.severity
        else:
            section, kind = f"{article.step}. {STEPS[article.step].title}", article.posture or "code"
        if section != heading:
            print(heading := section)
        print(f"  {article.name:<23}{kind:<13}{textwrap.shorten(article.summary, 78, placeholder='…')}")


def run(options: argparse.Namespace) -> int:
    known: dict[str, Article | LintArticle] = {**articles(), **lint_articles(), **codes.articles()}
    if options.rule not in (None, *known) and options.rule.removeprefix("dialect:") in DIALECT_NAMES:
        options.rule = "dialect"
    if options.rule is None:
        if options.json:
            print(json.dumps([article._asdict() for article in known.values()]))
        else:
            _print_list(list(known.values()))
    elif options.rule not in known:
        near = difflib.get_close_matches(options.rule, known)
        advice = f"did you mean {' or '.join(near)}?" if near else "`argrepair explain` lists them"
        raise UsageError(f"no rule or code is named {options.rule}; {advice}")
    elif options.json:
        print(json.dumps(known[options.rule]._asdict()))
    else:
        _print_article(known[options.rule])
    return 0
