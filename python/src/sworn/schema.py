"""Type hints as JSON Schema, and JSON that fits such a schema as values of those types."""

import dataclasses
import enum
import inspect
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, Union, get_args, get_origin

SCALARS: dict[Any, str] = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
UNIONS = (Union, types.UnionType)
MAX_DEPTH = 32


def _hints(holder: Any) -> dict[str, Any]:
    return typing.get_type_hints(holder, include_extras=True)


def _is_enum(hint: Any) -> bool:
    return isinstance(hint, enum.EnumMeta)


def parameters_of(function: Callable[..., Any], depth: int = 0) -> dict[str, Any]:
    """The schema of the keyword arguments of a function or a dataclass."""
    hints = _hints(function)
    parameters = inspect.signature(function).parameters.values()
    for each in parameters:
        if each.name not in hints or each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            raise TypeError(f"{function.__name__}: {each.name} must have a type hint, and be one named argument.")
    return {
        "type": "object",
        "properties": {each.name: schema_of(hints[each.name], depth + 1) for each in parameters},
        "required": [each.name for each in parameters if each.default is each.empty],
        "additionalProperties": False,
    }


def schema_of(hint: Any, depth: int = 0) -> dict[str, Any]:
    origin, args = get_origin(hint) or hint, get_args(hint)
    if depth > MAX_DEPTH:
        raise TypeError(f"{hint} holds itself, or is nested over {MAX_DEPTH} deep. Use a flatter type.")
    if hint is Any:
        return {}
    if origin is Annotated:
        description = " ".join(note for note in args[1:] if isinstance(note, str))
        return schema_of(args[0], depth) | ({"description": description} if description else {})
    if origin in SCALARS:
        return {"type": SCALARS[origin]}
    if origin is Literal:
        return {"enum": list(args)}
    if _is_enum(hint):
        return {"enum": [member.value for member in hint]}
    if origin in UNIONS:
        choices = [arg for arg in args if arg is not type(None)]
        if len(choices) > 1 and not all(arg in SCALARS for arg in choices):
            raise TypeError(f"JSON could not say which of {hint} it is. Use one type, with None if you like.")
        return {"anyOf": [schema_of(arg, depth + 1) for arg in args]}
    if origin is list:
        return {"type": "array", "items": schema_of(args[0] if args else Any, depth + 1)}
    if origin is dict and args[:1] in ((), (str,)):
        return {"type": "object", "additionalProperties": schema_of(args[1] if args else Any, depth + 1)}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return parameters_of(hint, depth)
    raise TypeError(f"{hint} has no JSON Schema. Use str, int, float, bool, list, dict, Literal, Enum or a dataclass.")


def arguments_for(function: Callable[..., Any], values: dict[str, Any]) -> dict[str, Any]:
    hints = _hints(function)
    return {name: from_json(hints[name], value) for name, value in values.items()}


def from_json(hint: Any, value: Any) -> Any:
    """Sworn has already checked the value against `schema_of(hint)`."""
    origin, args = get_origin(hint), get_args(hint)
    if value is None:
        return None
    if origin is Annotated:
        return from_json(args[0], value)
    if origin in UNIONS:
        first, *others = (arg for arg in args if arg is not type(None))
        return value if others else from_json(first, value)
    if origin is list:
        return [from_json(args[0], item) for item in value]
    if origin is dict:
        return {key: from_json(args[1], item) for key, item in value.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return hint(**arguments_for(hint, value))
    return hint(value) if hint in (int, float) or _is_enum(hint) else value


def to_json(value: Any) -> Any:
    """For `json.dumps`, as its `default`."""
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return dataclasses.asdict(value)
    return value.value if isinstance(value, enum.Enum) else str(value)
