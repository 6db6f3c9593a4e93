import asyncio

import numpy as np
import pytest
from bloomgate import Filter, Gate

USERS = {f"user {i}": i for i in range(1000)}


def test_it_saves_calls_and_changes_no_result():
    known, reached = Filter.build(USERS, 0.05), []

    @Gate(known)
    def find(name):
        """Slow."""
        reached.append(name)
        return USERS.get(name)

    names = [f"user {i}" for i in range(5000)]
    assert [find(name) for name in names] == [USERS.get(name) for name in names]
    assert reached == [name for name in names if name in known]
    assert (find.gate.calls, find.gate.saved) == (5000, 5000 - len(reached))
    assert 0 < find.gate.false_alarms == len(reached) - 1000 < 300
    assert (find.__name__, find.__doc__) == ("find", "Slow.")


def test_methods_keywords_and_defaults():
    gate = Gate(Filter.build(["a", "gone"], 1e-9), default=[])

    class Store:
        @gate
        def rows(self, name="a", limit=1):
            return [name] * limit if name == "a" else []

    rows = Store().rows
    assert (rows(), rows(limit=2, name="a"), rows("b"), rows("gone")) == (["a"], ["a", "a"], [], [])
    assert repr(gate) == "<Gate calls=4, saved=1, false_alarms=1>"


def test_a_caller_may_change_what_it_is_given():
    rows = Gate(Filter(10), default={"rows": []})(lambda name: {"rows": []})
    rows("a")["rows"].append("mine")
    assert rows("b") == {"rows": []}


def test_a_sentinel_stays_itself():
    missing = object()
    assert Gate(Filter(10), default=missing)(lambda name: missing)("a") is missing


def test_the_default_may_be_an_array():
    rows = Gate(Filter.build([1, 3], 1e-9), default=np.arange(0))(lambda count: np.arange(count))
    assert [rows(count).tolist() for count in (1, 3, 0)] == [[0], [0, 1, 2], []]


def test_a_function_that_raises_for_a_missing_key():
    gate = Gate(Filter.build(["user 1", "gone"], 1e-9), raises=KeyError, key=lambda _, name: name)
    find = gate(lambda table, name: table[name])
    assert find(USERS, "user 1") == 1
    for name in ("gone", "never"):
        with pytest.raises(KeyError, match=name):
            find(USERS, name)
    assert (gate.saved, gate.false_alarms) == (1, 1)


def test_a_coroutine_function():
    @Gate(Filter.build(["user 1", "gone"], 1e-9))
    async def find(name):
        return USERS.get(name)

    assert [asyncio.run(find(name)) for name in ("user 1", "gone", "never")] == [1, None, None]
    assert (find.gate.saved, find.gate.false_alarms) == (1, 1)


def test_an_object_whose_call_is_a_coroutine():
    class Finder:
        async def __call__(self, name):
            return USERS.get(name)

    find = Gate(Filter.build(["user 1"], 1e-9))(Finder())
    assert [asyncio.run(find(name)) for name in ("user 1", "never")] == [1, None]
