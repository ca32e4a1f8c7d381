"""Settings, tools and callbacks, from which any number of sessions can be run."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Mapping
from typing import Any, TypeVar, overload

from .connection import Command, Connection
from .schema import schema_of
from .session import Callbacks, Session
from .tools import Tool
from .values import Approval, Question, Report, Result, Update, Verdict

T = TypeVar("T")
Path = str | os.PathLike[str]


class Agent:
    def __init__(
        self,
        model: str | None = None,
        *,
        tools: Iterable[Tool] = (),
        approve: Callable[[Question], bool | Approval] | None = None,
        ask: Callable[[Question], str | None] | None = None,
        settings: Mapping[str, Any] | None = None,
        cwd: Path = ".",
        env: Mapping[str, str] | None = None,
        command: Command = "sworn",
    ) -> None:
        """`settings` are named as in a settings file, and win over it. `command` is the program, or a list of words."""
        self._settings = {**(settings or {}), **({"model": model} if model else {})}
        self._tools = list(tools)
        self._callbacks = Callbacks({tool.spec["name"]: tool for tool in self._tools}, approve, ask)
        if len(self._callbacks.tools) < len(self._tools):
            raise ValueError("Two tools have the same name. Rename one with @tool(name=...).")
        self._cwd = os.path.abspath(cwd)
        self._env = env
        self._command = command

    @overload
    def run(self, prompt: str, *, session: str | None = None) -> Result[None]: ...
    @overload
    def run(self, prompt: str, *, session: str | None = None, output: type[T]) -> Result[T]: ...
    def run(self, prompt: str, *, session: str | None = None, output: Any = None) -> Result[Any]:
        """One turn, in a new session unless one is named. With `output`, a turn that gives none raises."""
        with self.session(session, output=output) as held:
            return held.send(prompt)

    def stream(self, prompt: str, *, session: str | None = None, output: Any = None) -> Generator[Update, None, None]:
        """As `run`, with each update as it happens and `Done` last."""
        with self.session(session, output=output) as held:
            yield from held.stream(prompt)

    def session(self, session: str | None = None, *, output: Any = None) -> Session:
        """Starts a session, or opens the one that is named. Use it in a `with` block."""
        params = {
            "session": session,
            "cwd": self._cwd,
            "settings": self._settings | ({} if output is None else {"outputSchema": schema_of(output)}) or None,
            "tools": [tool.spec for tool in self._tools] or None,
            "callbacks": [name for name in ("approve", "ask") if getattr(self._callbacks, name)],
        }
        connection = Connection(self._command, self._env)
        try:
            opened = connection.call("start" if session is None else "open", params)
            return Session(connection, opened["session"], self._callbacks, output)
        except BaseException:
            connection.close()
            raise

    def verify(self, target: Path | None = None, *, trust: Path | None = None, require: Iterable[str] = ()) -> Report:
        """Checks a session by its id, or a file. With no target, the folder's latest session."""
        params = {
            "cwd": self._cwd,
            "settings": self._settings or None,
            "target": None if target is None else os.fspath(target),
            "trust": None if trust is None else os.fspath(trust),
            "require": [require] if isinstance(require, str) else list(require),
        }
        with contextlib.closing(Connection(self._command, self._env)) as connection:
            report = connection.call("verify", params)
        claims = {name: Verdict(claim["status"], claim.get("cause")) for name, claim in report["claims"].items()}
        return Report(report["ok"], report.get("root"), claims)
