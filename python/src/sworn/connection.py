"""One `sworn rpc` process, and the messages to and from it."""

import contextlib
import itertools
import json
import os
import queue
import shutil
import subprocess
import threading
from collections.abc import Mapping, Sequence
from typing import IO, Any

Message = dict[str, Any]
Command = str | os.PathLike[str] | Sequence[str]

# Sworn gives a call 3 seconds to stop, and then has its record to close.
EXIT_SECONDS = 30


class SwornError(Exception):
    """An expected failure. `code` is one such as `settings`, `not_found` or `locked`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


def result_of(response: Message) -> Any:
    if error := response.get("error"):
        raise SwornError(error.get("data", {}).get("code", "invalid"), error["message"])
    return response["result"]


class Connection:
    def __init__(self, command: Command, env: Mapping[str, str] | None) -> None:
        program, *args = [os.fspath(command)] if isinstance(command, str | os.PathLike) else command
        found = shutil.which(program, path=env.get("PATH") if env else None)
        if not found:
            raise SwornError("not_found", f"There is no program {program}. Put it on PATH, or name it with command=.")
        # In a session of its own, so that Ctrl+C reaches only Python, which then closes it in good order.
        self._process = subprocess.Popen(
            [found, *args, "rpc"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env, start_new_session=True
        )
        assert self._process.stdin and self._process.stdout
        self._input = self._process.stdin
        self._ids = itertools.count()
        self._writing = threading.Lock()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        # Reading never waits for writing, or two full pipes would hold each other up for good.
        threading.Thread(target=self._read, args=[self._process.stdout, self._lines], daemon=True).start()

    @staticmethod
    def _read(output: IO[bytes], lines: "queue.SimpleQueue[bytes]") -> None:
        with output:
            for line in output:
                lines.put(line)
        lines.put(b"")

    def write(self, message: Message) -> None:
        line = json.dumps({"jsonrpc": "2.0", **message}, allow_nan=False).encode() + b"\n"
        try:
            with self._writing:
                self._input.write(line)
                self._input.flush()
        except (OSError, ValueError) as error:
            raise self._gone() from error

    def request(self, method: str, params: Mapping[str, Any]) -> int:
        """Returns the id that the response will have. A parameter that is None is left out."""
        number = next(self._ids)
        self.write({"id": number, "method": method, "params": {k: v for k, v in params.items() if v is not None}})
        return number

    def receive(self) -> Message:
        line = self._lines.get()
        if not line.endswith(b"\n"):
            self._lines.put(b"")
            raise self._gone()
        try:
            message: Message = json.loads(line)
        except ValueError:
            raise SwornError("invalid", f"Sworn wrote a line that is not JSON: {line[:200]!r}") from None
        # The refusal of a line that Sworn could not read has no id.
        if "error" in message and message["id"] is None:
            result_of(message)
        return message

    def call(self, method: str, params: Mapping[str, Any]) -> Any:
        """For a request that causes no other message."""
        number = self.request(method, params)
        while "method" in (message := self.receive()) or message["id"] != number:
            pass
        return result_of(message)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._input.close()
        try:
            self._process.wait(EXIT_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _gone(self) -> SwornError:
        self.close()
        status = self._process.returncode
        return SwornError("closed", f"Sworn has exited, with status {status}. Any cause is on standard error.")
