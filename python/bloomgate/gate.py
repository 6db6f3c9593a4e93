"""A decorator that puts a filter in front of a slow function."""

import copy
import functools
import inspect
import threading
from collections.abc import Callable, Container, Hashable
from contextlib import suppress
from typing import Any, TypeVar, cast

from bloomgate.records import Key

Function = TypeVar("Function", bound=Callable[..., Any])


class Gate:
    """Skips the calls of a function for keys that a filter rules out.

    The filter must hold every key that the function would find. For any other key the function
    returns `default`, or raises `raises` if that is given, and the gate does the same at once.
    The key is the first argument, not counting `self` or `cls`, or else `key(*args, **kwargs)`.
    Coroutine functions work too. The decorated function has the gate as its attribute `gate`.
    """

    def __init__(
        self,
        filter: Container[Any],
        *,
        default: object = None,
        raises: type[Exception] | None = None,
        key: Callable[..., Key] | None = None,
    ) -> None:
        self.filter = filter
        self.calls = 0
        """Every call, saved or not."""
        self.saved = 0
        """The calls that the filter answered alone."""
        self.false_alarms = 0
        """The calls that went through and found nothing."""
        self._default = default
        self._default_is_mutable = not isinstance(default, Hashable)
        self._raises = raises
        self._key = key
        self._counting = threading.Lock()

    def __call__(self, function: Function) -> Function:
        find_key = self._key or _first_argument(function)
        misses = self._raises or ()

        def call(*args: Any, **kwargs: Any) -> Any:
            if self._rules_out(find_key(*args, **kwargs)):
                return self._fresh_default()
            try:
                return self._count_miss(function(*args, **kwargs))
            except misses:
                self._count_false_alarm()
                raise

        async def call_async(*args: Any, **kwargs: Any) -> Any:
            if self._rules_out(find_key(*args, **kwargs)):
                return self._fresh_default()
            try:
                return self._count_miss(await function(*args, **kwargs))
            except misses:
                self._count_false_alarm()
                raise

        is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
        gated = call_async if is_async else call
        functools.update_wrapper(gated, function)
        vars(gated)["gate"] = self
        return cast(Function, gated)

    def __repr__(self) -> str:
        return f"<Gate calls={self.calls}, saved={self.saved}, false_alarms={self.false_alarms}>"

    def _rules_out(self, key: Key) -> bool:
        absent = key not in self.filter
        with self._counting:
            self.calls += 1
            self.saved += absent
        if absent and self._raises:
            raise self._raises(key)
        return absent

    def _fresh_default(self) -> object:
        """What one caller appends to its `[]` must not reach the next."""
        return copy.deepcopy(self._default) if self._default_is_mutable else self._default

    def _count_miss(self, result: object) -> object:
        if type(result) is type(self._default) and not self._raises:
            # Arrays and frames refuse to be compared so, and counting must not fail the call.
            with suppress(Exception):
                if result is self._default or result == self._default:
                    self._count_false_alarm()
        return result

    def _count_false_alarm(self) -> None:
        with self._counting:
            self.false_alarms += 1


def _first_argument(function: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(function)
    names = list(signature.parameters)
    position = int(names[:1] in (["self"], ["cls"]))
    if len(names) <= position:
        raise TypeError("a gated function takes its key as an argument, or the gate needs `key`")

    def find(*args: Any, **kwargs: Any) -> Any:
        if len(args) > position:
            return args[position]
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return bound.arguments[names[position]]

    return find
