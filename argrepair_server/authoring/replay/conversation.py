"""Following a log's requests and messages, so that each turn of the model is handed on with what it needs."""

from collections import Counter, deque
from collections.abc import Callable

from ...core.providers.history import blocks_of, results_in
from ...core.reply.events import MAX_CALLS, MAX_TEXT
from ...core.syntax.values import Json
from .answers import Answer, answer
from .offers import Offered, Offers
from .parts import objects, text_of
from .records import Record
from .turns import LoggedTurn, Setting, Source

_MAX_HEARD = 4 << 20
_ECHO_TURNS = 16
"""How far back a call in text is compared with what others wrote. To go back all the way would take quadratic time."""


class Conversation:
    def __init__(self, offers: Offers, judge: Callable[[LoggedTurn], None], settle: Callable[[Answer], None]) -> None:
        self.offers, self._judge, self._settle = offers, judge, settle
        self.setting = Setting()
        self.model: str | None = None
        self.tool_choice: Json = None
        self._line = self._offered_at = self._place = self._heard_size = self._open_size = 0
        self._heard: list[Json] = []
        self._marks = deque([0], _ECHO_TURNS)
        """How much had been heard at each of the latest turns."""
        self._is_unanswered = False
        """Whether a request has been read, and no reply to it yet."""
        self._prompts: Counter[int] | None = None
        """Inside a request: how often each prompt has come."""
        self._open: LoggedTurn | None = None
        """A turn that is written in parts, and may have more."""
        self._answers: list[Answer] = []
        """To the calls of that turn."""

    def reach(self, record: Record) -> None:
        self._line, self._prompts = record.line, None
        self._heard_size += len(record.text)
        self._open_size += len(record.text)
        if self._heard_size > _MAX_HEARD:
            self._heard, self._marks, self._heard_size = [], deque([0], _ECHO_TURNS), len(record.text)
        if record.starts_array:
            self.restart()

    def restart(self) -> None:
        self.close_turn()
        self._heard, self._marks, self._place = [], deque([0], _ECHO_TURNS), 0

    def request(self, offered: Offered | None, model: str | None, *, is_whole: bool = True) -> None:
        self.restart()
        self.setting = self.setting._replace(is_agent=False)
        self.offer(offered, is_whole=is_whole)
        self.model, self.tool_choice, self._prompts, self._is_unanswered = model, None, Counter(), True

    def offer(self, offered: Offered | None, *, is_whole: bool) -> None:
        now, self._offered_at = self.setting, self._line
        earlier = now.offered if now.offered and now.offered is not offered else now.earlier
        self.setting = Setting(offered, earlier, is_whole and not (offered and offered.may_be_more), now.is_agent)

    def add_tools(self, tools: Json) -> None:
        self.offer(self.offers.of(tools, self.setting.offered), is_whole=False)

    def hear(self, message: dict[str, Json]) -> None:
        """From a user or a tool."""
        self._heard.append(message)
        for result in results_in(message):
            if result.id or result.name:
                self.answer(answer(result.id or result.name, result.content, result.has_failed))
        texts = [message.get("content"), *(block.get("text") for block in objects(blocks_of(message)))]
        if message.get("role") == "user" and (prompt := hash("".join(filter(None, map(text_of, texts))))):
            if self._prompts is None:
                self._place = hash((self._place, prompt))
            else:
                # A later request may have dropped the older messages, so only the latest prompt marks the place.
                self._prompts[prompt] += 1
                self._place = hash((self.model, prompt, self._prompts[prompt]))

    def answer(self, answer: Answer) -> None:
        """Hands on a call's result, once its turn has been judged."""
        if self._open and len(self._answers) < 4 * MAX_CALLS:
            self._answers.append(answer)
        else:
            self.close_turn()
            self._settle(answer)

    def revise(self, reply: dict[str, Json], model: str | None) -> None:
        """Takes a reply in place of the open one, if that has its id."""
        if self._open and self._open.reply.get("id") != reply.get("id"):
            self.close_turn()
        self._open = self._open._replace(reply=reply) if self._open else self._logged(reply, "reply", model)

    def turn(self, reply: dict[str, Json], source: Source, model: str | None = None) -> None:
        self.close_turn()
        self._judge(self._logged(reply, source, model))
        if source == "reply":
            # Further replies may be to requests that the log lacks.
            self.setting, self.tool_choice = self.setting._replace(is_whole=False), None

    def part(self, head: dict[str, Json], key: str, parts: list[Json], source: Source) -> None:
        """Adds to the list at `key` of the reply that has the id of `head`, and takes what else `head` says."""
        was = self._open and self._open.reply
        if was and (was.get("id") != head.get("id") or key not in was or self._is_full(was[key])):
            self.close_turn()
        if self._open is None:
            self._open, self._open_size = self._logged({key: []}, source, text_of(head.get("model"))), 0
        reply = self._open.reply
        reply |= {name: value for name, value in head.items() if value is not None and name != key}
        reply[key] += parts

    def _is_full(self, parts: list[Json]) -> bool:
        return len(parts) >= MAX_CALLS or self._open_size > MAX_TEXT // 2

    def close_turn(self) -> None:
        turn, answers, self._open, self._answers = self._open, self._answers, None, []
        if turn:
            self._judge(turn)
        for waiting in answers:
            self._settle(waiting)

    def _logged(self, reply: dict[str, Json], source: Source, model: str | None) -> LoggedTurn:
        self._place, setting, is_reply = hash((self._place, 1)), self.setting, source == "reply"
        if is_reply and setting.is_whole and self._offered_at == self._line:
            setting = setting._replace(earlier=None)
        choice = self.tool_choice if is_reply else None
        heard = self._heard[0 if is_reply and self._is_unanswered else self._marks[0] :]
        self._marks.append(len(self._heard))
        self._is_unanswered &= not is_reply
        return LoggedTurn(reply, source, self._line, model or self.model, setting, choice, heard, self._place)
