"""Tools written in Python."""

import inspect
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload

from .schema import arguments_for, parameters_of, to_json

Function = Callable[..., Any]


@dataclass(frozen=True)
class Tool:
    function: Function
    spec: dict[str, Any]

    def run(self, args: dict[str, Any]) -> dict[str, str]:
        """What it raises goes to the model as an error."""
        try:
            value = self.function(**arguments_for(self.function, args))
            return {"text": value if isinstance(value, str) else json.dumps(value, default=to_json, ensure_ascii=False)}
        except Exception as error:
            return {"status": "error", "text": f"{type(error).__name__}: {error}"}


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, read_only: bool = False, repeatable: bool = False
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None, /, *, name: str | None = None, read_only: bool = False, repeatable: bool = False
) -> Tool | Callable[[Function], Tool]:
    """Makes a tool of a function. Its docstring is the manual, and its type hints are the schema."""

    def make(function: Function) -> Tool:
        description = inspect.getdoc(function)
        if not description:
            raise TypeError(f"{function.__name__} needs a docstring, which tells the model what it does.")
        if inspect.iscoroutinefunction(function):
            raise TypeError(f"{function.__name__} is async. Wrap it in a plain function that calls asyncio.run.")
        spec = {"name": name or function.__name__, "description": description, "input": parameters_of(function)}
        return Tool(function, spec | {"readOnly": read_only, "repeatable": repeatable})

    return make(function) if function else make
