"""Many questions share one context, so nothing that is handed it may change it in place."""

from typing import Any, NoReturn

import numpy as np


def freeze(*arrays: object) -> None:
    for array in arrays:
        if isinstance(array, np.ndarray):
            array.setflags(write=False)


class ReadOnlyDict(dict[str, str]):
    """Unlike a mapping proxy, it can be pickled and written as JSON."""

    def _refuse(self, *given: object, **named: object) -> NoReturn:
        raise TypeError("A context is read-only. Change a copy.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)
