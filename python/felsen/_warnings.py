"""The library's warnings, as Python's."""

import inspect
import warnings
from typing import TypeVar

T = TypeVar("T")


class FelsenWarning(UserWarning):
    """What the command would print as a warning."""


def warned(outcome: tuple[T, list[str]]) -> T:
    """Issues the warnings of a native call, at the line that called felsen."""
    result, messages = outcome
    if messages:
        frame, level = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__package__") == __package__:
            frame, level = frame.f_back, level + 1
        for message in dict.fromkeys(messages):
            warnings.warn(message, FelsenWarning, stacklevel=level)
    return result
