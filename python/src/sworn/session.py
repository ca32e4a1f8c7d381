"""A session that is held open, by a process of its own."""

import contextlib
import json
from collections.abc import Callable, Generator, Mapping
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any, Self

from .connection import Connection, Message, SwornError, result_of
from .schema import from_json
from .tools import Tool
from .values import Approval, Done, Event, Notice, Question, Result, Started, Text, Update


@dataclass(frozen=True)
class Callbacks:
    tools: Mapping[str, Tool]
    approve: Callable[[Question], bool | Approval] | None
    ask: Callable[[Question], str | None] | None

    def respond(self, method: str, params: Message) -> Any:
        if method == "tool":
            return self.tools[params["name"]].run(params["args"])
        body = params["question"]
        question = Question(body["text"], body.get("reason"), body.get("options", []), body.get("rules", []))
        if method == "ask":
            return self.ask and self.ask(question)
        given = self.approve and self.approve(question)
        if isinstance(given, Approval):
            return {name: value for name, value in asdict(given).items() if value is not None}
        return given is True


def _update(update: Message) -> Update | None:
    match update:
        case {"type": "delta", "part": "text", "lane": "main"}:
            return Text(update["text"])
        case {"type": "started"}:
            return Started(update["tool"], update["args"], update["lane"])
        case {"type": "notice"}:
            return Notice(update["text"])
        case {"type": "event", "event": event}:
            return Event(event["seq"], event["kind"], event["lane"], event.get("body"))
    return None


class Session:
    """Tools and callbacks run on the thread that waits for the turn. Only `cancel` may be called from another."""

    def __init__(self, connection: Connection, session: str, callbacks: Callbacks, output: Any) -> None:
        self.id = session
        self._connection = connection
        self._callbacks = callbacks
        self._output = output
        self._busy = False
        self._request("watch")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def send(self, prompt: str) -> Result[Any]:
        """Runs one turn to its end."""
        return self._result(self._finish("send", text=prompt))

    def stream(self, prompt: str) -> Generator[Update, None, None]:
        """As `send`, with each update as it happens and `Done` last. Closing the generator cancels the turn."""
        ended = yield from self._exchange("send", text=prompt)
        yield Done(self._result(ended))

    def resume(self) -> Result[Any] | None:
        """Finishes a turn that stopped early, if there is one."""
        ended = self._finish("resume")
        return self._result(ended) if ended else None

    def command(self, line: str) -> str | None:
        """Runs a line such as `/undo`."""
        text: str | None = self._finish("command", line=line)
        return text

    def cancel(self) -> None:
        self._request("cancel")

    def close(self) -> None:
        self._connection.close()

    def _request(self, method: str, **params: Any) -> int:
        return self._connection.request(method, {"session": self.id, **params})

    def _finish(self, method: str, **params: Any) -> Any:
        updates = self._exchange(method, **params)
        while True:
            try:
                next(updates)
            except StopIteration as stop:
                return stop.value

    def _exchange(self, method: str, **params: Any) -> Generator[Update, None, Any]:
        if self._busy:
            raise SwornError("usage", "A turn is open. Read its stream to the end, or close the stream, first.")
        number = self._request(method, **params)
        self._busy = True
        try:
            while "method" in (message := self._connection.receive()) or message["id"] != number:
                if message.get("method") == "updates":
                    yield from filter(None, map(_update, message["params"]["updates"]))
                elif "method" in message and "id" in message:
                    result = self._callbacks.respond(message["method"], message["params"])
                    self._connection.write({"id": message["id"], "result": result})
        except BaseException:
            with contextlib.suppress(SwornError):
                self._abandon()
            raise
        finally:
            self._busy = False
        return result_of(message)

    def _abandon(self) -> None:
        """Stops the turn and waits for that, so that the next begins clean."""
        number = self._request("cancel")
        while "method" in (message := self._connection.receive()) or message["id"] != number:
            if message.get("method") == "tool":
                self._connection.write({"id": message["id"], "result": {"status": "error", "text": "It never ran."}})

    def _result(self, ended: Message) -> Result[Any]:
        reason, message, text = ended["reason"], ended.get("message"), ended["text"]
        output = None
        if self._output is not None:
            if reason != "done":
                why = f"The turn ended as {reason}. {message or ''}".strip()
                raise SwornError("invalid", f"Session {self.id} gave no valid output. {why}")
            output = from_json(self._output, json.loads(text))
        return Result(reason, message, text, output, self.id, Decimal(ended["cost"]["spent"]) / 10**12)
