"""Estimators whose parameters are declared once, as annotated class attributes.

scikit-learn reads an estimator's parameters from the signature of its `__init__`. Here that
signature and the checks of the values both follow from the declarations, so a subclass states only
what it adds or changes.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache
from typing import Annotated, Any, dataclass_transform, get_origin, get_type_hints

from pydantic import Strict, create_model
from sklearn.base import BaseEstimator

from gpfc.validation import Schema, checked, plain


@dataclass_transform(kw_only_default=True, eq_default=False)
class DeclaredEstimator(BaseEstimator):
    """A subclass may also write an ordinary `__init__`. Its `**kwargs` are the declared ones."""

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        defaults = {name: getattr(cls, name, None) for name in declared_names(cls)}
        if cls.__init__ is object.__init__ or hasattr(cls.__init__, "is_generated"):
            cls.__init__ = _storing_init()  # type: ignore[method-assign]
        if "__init__" in vars(cls):
            _spell_out_keywords(cls.__init__, defaults)

    def _store_declared(self, parameters: dict[str, Any]) -> None:
        """Set each declared parameter to its given value, or else to its default."""
        kind, names = type(self), declared_names(type(self))
        if undeclared := parameters.keys() - names:
            raise TypeError(
                f"{kind.__name__}() got an unexpected keyword argument {min(undeclared)!r}"
            )
        for name in names:  # a subclass's own __init__ may have set some already
            setattr(
                self, name, parameters.get(name, vars(self).get(name, getattr(kind, name, None)))
            )


def declared_names(cls: type) -> list[str]:
    """Return the annotated attributes that are neither private, fitted nor a `ClassVar`."""
    annotations: dict[str, Any] = {}
    for base in reversed(cls.__mro__):
        annotations |= inspect.get_annotations(base)
    return [
        name
        for name, kind in annotations.items()
        if name == name.strip("_") and "ClassVar" not in str(get_origin(kind) or kind)
    ]


def declared_among(stored: Mapping[str, Any], cls: type) -> dict[str, Any]:
    """Return the stored parameters that a class has. Only another fit could miss the others."""
    return {name: stored[name] for name in declared_names(cls) if name in stored}


def _storing_init() -> Callable[..., None]:
    def __init__(self: Any, **parameters: Any) -> None:
        self._store_declared(parameters)

    __init__.is_generated = True  # type: ignore[attr-defined]
    return __init__


def _spell_out_keywords(init: Callable[..., None], defaults: dict[str, Any]) -> None:
    """Replace `**kwargs` in a signature by the declared parameters that it does not name."""
    *named, last = inspect.signature(init).parameters.values()
    if last.kind is last.VAR_KEYWORD:
        others = [name for name in defaults if name not in {own.name for own in named}]
        named += [inspect.Parameter(n, last.KEYWORD_ONLY, default=defaults[n]) for n in others]
        init.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]


def checked_values(estimator: BaseEstimator) -> dict[str, Any]:
    """Return every parameter in its plain spelling, or raise an error for the first bad one."""
    schema = _schema(estimator.__class__)
    values = {name: plain(getattr(estimator, name)) for name in schema.model_fields}
    undeclared = {name: plain(value) for name, value in estimator.get_params(deep=False).items()}
    return undeclared | dict(checked(schema, values))


@cache
def _schema(cls: type) -> type[Schema]:
    kinds = get_type_hints(cls, include_extras=True)
    fields: dict[str, Any] = {
        # YAML and JSON have no tuples, so a list must pass for one.
        name: (
            Annotated[kinds[name], Strict(False)]
            if get_origin(kinds[name]) is tuple
            else kinds[name],
            ...,
        )
        for name in declared_names(cls)
    }
    return create_model(cls.__name__, __base__=Schema, **fields)
