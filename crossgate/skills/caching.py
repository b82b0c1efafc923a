"""What many questions about one context would each work out again."""

from collections.abc import Callable, Collection, Hashable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from crossgate.context import Context
from crossgate.operators.recording import recording, replay

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def once_a_context(
    function: Callable[Concatenate[Context, _Arguments], _Result],
) -> Callable[Concatenate[Context, _Arguments], _Result]:
    """Keep each result, with the operators that it took, for as long as its context lives."""
    results: WeakKeyDictionary[Context, dict[Hashable, tuple[_Result, Collection[str]]]] = (
        WeakKeyDictionary()
    )

    @wraps(function)
    def cached(context: Context, /, *given: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
        known, key = results.setdefault(context, {}), (given, *named.items())
        if kept := known.get(key):
            replay(kept[1])
            return kept[0]
        with recording() as ran:
            known[key] = (result := function(context, *given, **named)), ran
        return result

    return cached
