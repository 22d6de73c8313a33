"""One call on its way through the cascade."""

from collections.abc import Sequence

from ...policy.policy import Configured, Policy
from ...syntax.strict import LongString
from ...syntax.values import Json
from .result import Call
from .rule import Rule
from .toolbox import Toolbox


class Run:
    """Steps 0 and 1 leave here what later steps need to know of the whole call."""

    tool: Configured
    policy: Policy
    leaked: Sequence[tuple[str, Json]] = ()
    """Arguments that came in the tool's name."""
    named_keys: Sequence[str] = ()
    """Parameters that markup in the tool's name announces, with no value."""
    long_string: LongString | None = None

    def __init__(self, call: Call, toolbox: Toolbox) -> None:
        self.call = call
        self.toolbox = toolbox
        self.value: Json = call.arguments
        """An object once step 1 has rewritten it."""

    def allows(self, rule: type[Rule]) -> bool:
        return rule.is_allowed(self.policy.posture, self.policy.disabled)
