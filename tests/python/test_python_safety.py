"""Threads, signals, forks and misuse: nothing may crash, hang or lose a key."""

import contextlib
import itertools
import os
import pickle
import random
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import bloomgate
import numpy as np
import pytest
from bloomgate import Filter

pytestmark = pytest.mark.filterwarnings("ignore::bloomgate.CapacityWarning")

CALLS = [
    lambda seen, _: seen.add("a"),
    lambda seen, _: "a" in seen,
    lambda seen, _: seen.test_and_add(1),
    lambda seen, _: seen.remove("a"),
    lambda seen, _: seen.count("a"),
    lambda seen, _: seen.update(np.arange(3000)),
    lambda seen, _: seen.update(["a", 1]),
    lambda seen, _: seen.update_from_list(["a"]),
    lambda seen, _: seen.contains_many(np.arange(3000)),
    lambda seen, _: seen.test_and_add_many(["a", "b"]),
    lambda seen, _: seen.count_many(["a"]),
    lambda seen, _: seen.remove_many(["a"]),
    lambda seen, _: seen.password_key("a"),
    lambda seen, _: seen.copy(),
    lambda seen, _: seen.clear(),
    lambda seen, _: seen.finish(),
    lambda seen, _: seen.stats(),
    lambda seen, _: seen.info,
    lambda seen, _: seen.rate_at(10),
    lambda seen, _: pickle.dumps(seen),
    lambda seen, other: seen.update(other),
    lambda seen, other: other.__iand__(seen),
]


def in_threads(work, count):
    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(work, range(count)))


@pytest.mark.parametrize("call", [*CALLS, lambda seen, _: seen.save("never written")])
def test_a_closed_filter_refuses_everything(call):
    closed = Filter(10)
    closed.close()
    closed.close()
    for seen in (closed, Filter.__new__(Filter)):
        with pytest.raises(ValueError, match="closed"):
            call(seen, Filter(10))


@pytest.mark.parametrize("mapped", [False, True])
@pytest.mark.parametrize("kind", bloomgate.KINDS)
def test_every_call_on_an_opened_filter_works_or_raises(kind, mapped, tmp_path):
    path = tmp_path / "seen.bgf"
    made = Filter(None if kind in ("static", "count-min") else 5000, kind=kind)
    made.update(["a", 1])
    made.save(path)
    path.chmod(0o444)
    for call in CALLS:
        with contextlib.suppress(bloomgate.UnsupportedError):
            call(Filter.open(path, mapped=mapped), Filter.open(path, mapped=mapped))
    assert path.read_bytes() == made.to_bytes()


def test_random_calls_from_many_threads_leave_usable_filters():
    filters = [Filter(10_000), Filter(10_000)]
    remakes = [
        lambda seen, _: seen.close(),
        lambda seen, _: seen.__init__(10_000),
        lambda seen, _: [seen.add(f"key {i}") for i in range(50)],
        lambda seen, _: seen.__init__(100, kind="scalable"),
        lambda seen, _: seen.__init__(kind="static"),
        lambda seen, _: seen.__init__(1000, kind="cuckoo", growth=2),
    ]

    def work(seed):
        rng, succeeded = random.Random(seed), 0
        for _ in range(1000):
            with contextlib.suppress(bloomgate.Error, ValueError):
                rng.choice(CALLS + remakes)(*rng.choices(filters, k=2))
                succeeded += 1
        return succeeded

    assert min(in_threads(work, 4)) > 100
    for seen in filters:
        seen.__init__(10)
        assert not seen.test_and_add("a")


@pytest.mark.parametrize("kind", ["bloom", "scalable"])
def test_threads_lose_no_key(kind):
    seen = Filter(1000 if kind == "scalable" else 600_000, kind=kind)

    def work(thread):
        for keys in np.arange(thread * 100_000, (thread + 1) * 100_000).reshape(20, -1):
            seen.update(keys[100:] if thread % 2 else keys[100:].tolist())
            for key in keys[:100].tolist():
                seen.add(key)
                assert key in seen
            assert seen.contains_many(keys).all()

    in_threads(work, 6)
    assert seen.contains_many(np.arange(600_000)).all()


@pytest.mark.parametrize("length", [17, 100, 144, 1000])
def test_every_use_sees_a_run_of_single_adds(length, tmp_path):
    """Such a run is queued. Its keys are objects that only the queue keeps alive."""

    def keys():
        return (i if 60 < i % 500 < 300 else f"key {i}" for i in range(length))

    def after_run():
        seen = Filter(100_000)
        for key in keys():
            seen.add(key)
        return seen

    expected, last = Filter(100_000), list(keys())[-1]
    expected.update(keys())
    after_run().save(tmp_path / "seen.bgf")
    for twin in (after_run(), after_run().copy(), Filter(100_000) | after_run()):
        assert twin.to_bytes() == expected.to_bytes() == (tmp_path / "seen.bgf").read_bytes()
    assert last in after_run()
    assert after_run().test_and_add(last)
    assert after_run().contains_many([last]) == [True]
    assert after_run().stats() == expected.stats()
    for forget in (Filter.clear, lambda seen: seen.__init__(100_000)):
        forget(seen := after_run())
        assert seen.to_bytes() == Filter(100_000).to_bytes()


def test_single_adds_from_many_threads_survive_lookups_and_merges():
    seen, other = Filter(200_000), Filter(200_000)

    def work(thread):
        for i in range(30_000):
            seen.add(key := f"clé {thread} {i}")
            if i % 997 == 0:
                other.update(seen)
                assert key in other

    in_threads(work, 4)
    expected = Filter(200_000)
    expected.update(f"clé {thread} {i}" for thread in range(4) for i in range(30_000))
    assert seen.to_bytes() == expected.to_bytes()


def test_a_run_of_single_adds_reaches_other_sharers_at_once(tmp_path):
    with Filter.share(tmp_path / "f", 100_000) as ours, Filter.share(tmp_path / "f") as theirs:
        for key in range(100):
            ours.add(key)
            assert key in theirs


def test_a_run_of_single_adds_is_warned():
    seen = Filter(10_000)
    with pytest.warns(bloomgate.CapacityWarning):
        for key in range(10_400):
            seen.add(key)


def test_a_key_is_new_once_among_threads():
    seen, keys = Filter(20_000, 1e-9), np.arange(20_000)

    def work(thread):
        if thread % 2:
            return np.concatenate([seen.test_and_add_many(part) for part in keys.reshape(4, -1)])
        return [seen.test_and_add(key) for key in keys.tolist()]

    assert (np.sum(np.logical_not(in_threads(work, 8)), axis=0) == 1).all()


def test_a_list_may_change_while_another_thread_reads_it():
    seen, keys = Filter(100_000, 1e-9), [f"clé {i}" for i in range(5000)]

    def replace_keys():
        keys[:] = [f"clé {i}" for i in range(5000)]

    with repeating(replace_keys):
        for _ in range(50):
            seen.update(keys)
    assert seen.to_bytes() == filled_with(keys).to_bytes()


def filled_with(keys):
    seen = Filter(100_000, 1e-9)
    seen.update(keys)
    return seen


def test_a_key_may_change_its_list_or_close_the_filter():
    class Meddler:
        def __init__(self, meddle):
            self.meddle = meddle

        def __index__(self):
            self.meddle()
            return 5

    seen, keys = Filter(100, 1e-9), [f"key {i}" for i in range(9)]
    keys.insert(2, Meddler(keys.clear))
    assert seen.contains_many(keys) in ([False] * 3, [False] * 10)  # with no GIL, it reads a copy
    with pytest.raises(ValueError, match="closed"):
        seen.update([1, Meddler(seen.close), 2])


ENDLESS = {
    "iterator": itertools.count,
    "array": lambda: np.broadcast_to(np.int64(1), 10**12),
    "list": lambda: ["x" * 100_000] * 2_000_000 + ["the end"],
}


@pytest.mark.parametrize("keys", ENDLESS.values(), ids=ENDLESS)
def test_ctrl_c_stops_a_long_batch(keys):
    seen, batch = Filter(10**7, 1e-6), keys()
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.05)
            seen.update(batch)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert not seen.test_and_add("the end")


@contextlib.contextmanager
def repeating(work):
    started, done = threading.Event(), threading.Event()

    def repeat():
        while not done.is_set():
            started.set()
            work()

    thread = threading.Thread(target=repeat)
    thread.start()
    started.wait()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_busy_readers_do_not_starve_a_writer():
    seen, keys = Filter(1000), np.arange(300_000)
    with repeating(lambda: seen.contains_many(keys)), repeating(lambda: seen.contains_many(keys)):
        for key in range(20):
            seen.add(key)
    assert all(seen.contains_many(range(20)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_wait_for_its_parents_threads():
    seen, keys = Filter(1000), np.arange(3_000_000)
    with repeating(lambda: seen.contains_many(keys)):
        if (child := os.fork()) == 0:
            signal.alarm(10)
            os._exit(seen.test_and_add("a"))
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_childs_own_threads_may_share_a_filter_that_one_of_them_builds():
    frozen = Filter(kind="static")
    frozen.update(np.arange(2_000_000))
    if (child := os.fork()) == 0:
        signal.alarm(60)
        answers = None
        try:
            answers = in_threads(frozen.__contains__, 2)
        finally:
            os._exit(answers != [True, True])
    assert os.waitpid(child, 0)[1] == 0
