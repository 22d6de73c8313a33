"""`argrepair explain`."""

import argparse
import difflib
import json
import textwrap

from ..cascade.reference import Article, articles
from ..cascade.steps import STEPS
from . import UsageError


def _kind(article: Article) -> str:
    return "code" if article.posture is None else f"rule, from posture {article.posture}"


def _print_article(article: Article) -> None:
    print(f"{article.name} ({_kind(article)}; step {article.step}, {STEPS[article.step].title.lower()})")
    for paragraph in filter(None, (article.summary, *article.details.split("\n\n"))):
        print(f"\n{textwrap.fill(paragraph, 100)}")
    if article.example:
        print()
        for label, text in {**article.example, "After": article.example.get("After", "refused")}.items():
            print(f"  {label + ':':<{max(map(len, article.example)) + 2}}{text}")


def _print_list(found: list[Article]) -> None:
    for number, step in enumerate(STEPS):
        print(f"{number}. {step.title}")
        for article in found:
            if article.step == number:
                summary = textwrap.shorten(article.summary, 80, placeholder="…")
                print(f"  {article.name:<19}{article.posture or 'code':<10}{summary}")


def run(options: argparse.Namespace) -> int:
    known = articles()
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
