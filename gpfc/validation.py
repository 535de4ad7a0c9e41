"""Checking parameters, settings and stored files against their types, with pydantic.

A constraint is an annotated type, such as `Annotated[int, Field(ge=1)]`. A value that breaks it
gives a `GpfcError` that names the value and says in words what is allowed.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    PydanticUserError,
    TypeAdapter,
    ValidationError,
)

from gpfc.errors import GpfcError, unknown

_STRICT = ConfigDict(strict=True, allow_inf_nan=False, arbitrary_types_allowed=True)


class Schema(BaseModel):
    """Named values with types. Text never counts as a number, and unknown names are refused."""

    model_config = _STRICT | ConfigDict(extra="forbid", protected_namespaces=(), defer_build=True)


SomeSchema = TypeVar("SomeSchema", bound=Schema)


def between(low: float, high: float) -> Any:
    """Return the constraint that a number lies from `low` to `high`, both included."""
    return Field(ge=low, le=high)


def one_of(names: Iterable[str]) -> GetPydanticSchema:
    """Return the constraint that a text is one of `names`, which may be the keys of a table."""
    return GetPydanticSchema(lambda _, schema_of: schema_of(Literal[tuple(names)]))


def _in_order(pair: Sequence[float]) -> Sequence[float]:
    if pair[0] > pair[1]:
        raise ValueError("its low end is above its high end")
    return pair


Item = TypeVar("Item")
Range = Annotated[Sequence[Item], Field(min_length=2, max_length=2), AfterValidator(_in_order)]
NonEmptyList = Annotated[Sequence[Item], Field(min_length=1)]
Positive = Annotated[int, Field(ge=1)]
Share = Annotated[float, between(0, 1)]
Seed = Annotated[int, between(0, 2**32 - 1)]


def plain(value: Any) -> Any:
    """Return NumPy's scalars as Python's and tuples as lists, so that a value has one spelling."""
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def checked_value(name: str, kind: Any, value: Any) -> Any:
    """Return `value` if it has the type `kind`. Otherwise raise an error that calls it `name`."""
    try:
        return TypeAdapter(kind, config=_STRICT).validate_python(plain(value))
    except ValidationError as error:
        raise _refusal(name, kind, value, error.errors()[0]) from None


def checked(schema: type[SomeSchema], values: Mapping[str, Any], prefix: str = "") -> SomeSchema:
    """Return `values` as a `schema`, or raise an error that names the first bad one.

    The name is the dotted path through nested schemas, after `prefix`.
    """
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        # A misspelt name is both unknown and missing, and the first says more.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    section: type[Schema] = schema
    for depth, key in enumerate(map(str, problem["loc"]), 1):
        name = prefix + key
        if key not in section.model_fields:
            raise unknown("key", name, [prefix + known for known in section.model_fields])
        if key not in values:
            raise GpfcError(f"{name} is missing.")
        field, value = section.model_fields[key], values[key]
        inner = _nested_schema(field.annotation)
        if inner is None:
            raise _refusal(name, Annotated[field.annotation, field], value, problem)
        if depth == len(problem["loc"]) and not isinstance(value, dict):
            raise GpfcError(f"`{name}` is a section. Set its keys, as {name}.<key>=<value>.")
        section, values, prefix = inner, value, f"{name}."
    raise GpfcError(str(problem.get("ctx", {}).get("error", problem["msg"])))


def _nested_schema(kind: Any) -> type[Schema] | None:
    """Return the schema in `Inner` or in `Inner | None`."""
    options = get_args(kind) if type(None) in get_args(kind) else [kind]
    return next((o for o in options if isinstance(o, type) and issubclass(o, Schema)), None)


def _refusal(name: str, kind: Any, value: Any, problem: Any) -> GpfcError:
    if isinstance(own := problem.get("ctx", {}).get("error"), GpfcError):
        return own
    shown = repr(value) if len(repr(value)) <= 80 else f"{value!r:.77}..."
    try:
        expected = _in_words(TypeAdapter(kind, config=_STRICT).json_schema())
    except (PydanticUserError, KeyError):  # a type of a user's own that JSON cannot describe
        return GpfcError(f"{name} cannot be {shown}. {problem['msg']}.")
    return GpfcError(f"{name} must be {expected}, not {shown}.")


def _in_words(schema: dict[str, Any]) -> str:
    """Describe a JSON Schema so that it completes "It must be ...". A `description` overrules."""
    if "description" in schema:
        return schema["description"]
    if "anyOf" in schema:
        return " or ".join(sorted(map(_in_words, schema["anyOf"]), key="None".__ne__))
    if "const" in schema:
        return str(schema["const"])
    if "enum" in schema:
        return f"one of {', '.join(map(str, schema['enum']))}"
    if schema["type"] == "array":
        sizes = schema.get("minItems"), schema.get("maxItems")
        return f"{_LISTS.get(sizes, 'a list')}, each {_in_words(schema['items'])}"
    limits = [f" {word} {schema[key]:,}" for key, word in _LIMITS.items() if key in schema]
    return _TYPES[schema["type"]] + "".join(limits)


_LISTS: dict[tuple[Any, Any], str] = {
    (2, 2): "a pair [low, high]",
    (1, None): "a list of one or more items",
}
_LIMITS = {
    "minimum": "from",
    "exclusiveMinimum": "above",
    "maximum": "to",
    "exclusiveMaximum": "below",
}
_TYPES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "null": "None",
    "object": "a mapping of names to values",
}
