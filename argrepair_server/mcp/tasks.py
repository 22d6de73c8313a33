"""Refusals of calls that asked to run as tasks. Such a call must get a task, whose result is fetched later."""

import datetime
import os

from cachetools import TTLCache

from ..core.syntax.values import Json
from ..rpc.messages import INVALID_PARAMS
from .message import Message

_MAX_KEPT = 1000
_KEPT_SECONDS = 3600


class RefusedTasks:
    def __init__(self) -> None:
        self._tasks: TTLCache[str, tuple[dict[str, Json], dict[str, Json]]] = TTLCache(_MAX_KEPT, _KEPT_SECONDS)
        self._server_has_tasks = False

    def learn_capabilities(self, answer: Message) -> None:
        """Reads the server's answer to `initialize`."""
        declared = answer.value("result", "capabilities", "tasks", "requests", "tools", "call")
        self._server_has_tasks = declared is not None

    def add(self, result: dict[str, Json]) -> dict[str, Json]:
        """Makes a task that ends in `result`, and returns its handle.

        A server without tasks ignores `task`, and its client may not ask for one. So there `result` is given back.
        """
        if not self._server_has_tasks:
            return result
        id, now = f"argrepair-{os.urandom(16).hex()}", datetime.datetime.now(datetime.UTC).isoformat()
        task = {"taskId": id, "createdAt": now, "lastUpdatedAt": now, "ttl": _KEPT_SECONDS * 1000, "pollInterval": 100}
        # The TypeScript SDK never fetches the result of a `failed` task, so the model would not learn what to mend.
        self._tasks[id] = {**task, "status": "completed", "statusMessage": "The call was not run."}, result
        return {"task": {**task, "status": "working"}}  # as every task must begin

    def answer(self, request: Message) -> Message | None:
        """Answers a request about one of these tasks, and gives None for any other."""
        id = request.string("params", "taskId") or ""
        if not (found := self._tasks.get(id)):
            return None
        if request.method == "tasks/get":
            return request.answer(found[0])
        if request.method == "tasks/result":
            return request.answer({**found[1], "_meta": {"io.modelcontextprotocol/related-task": {"taskId": id}}})
        return request.error(INVALID_PARAMS, "The task has already ended.")

    def added_to(self, page: Message) -> Message:
        """Adds these tasks to the last page of `tasks/list`."""
        if page.string("result", "nextCursor") is not None:
            return page
        return page.extended(["result", "tasks"], *(task for task, _ in self._tasks.values()))
