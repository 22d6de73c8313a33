"""Harmony, of gpt-oss: a message with a recipient. Other recipients than `functions` are the provider's own."""

from ...syntax.patterns import regex
from ..bodies.json_calls import read_arguments
from ..cursor import NAME, Dialect, Family

_CHANNEL = r"(?:<\|channel\|>)?(?:commentary|analysis)"
_HEADER = r"(?: |<\|channel\|>|<\|constrain\|>|commentary|analysis|json|code){0,8}+"

FAMILY = Family(
    (
        Dialect(
            "harmony",
            regex(rf"(?:{_CHANNEL} )?to=functions\.(?P<name>{NAME}){_HEADER}(?:<\|message\|>|(?=\{{))"),
            read_arguments,
            ("<|start|>", "<|channel|>", "to=functions.", "commentary to=", "analysis to="),
        ),
    ),
    openers=r"<\|start\|>assistant",
    closers=r"<\|call\|>",
)
