"""Saves and edits from Python. The cases that every front end shares are in tests/writers."""

import fcntl
import multiprocessing
import signal

import pytest
from bloomgate import ConflictError, Filter, MismatchError


def test_a_save_that_would_lose_keys_is_refused(tmp_path):
    Filter(100).save(path := tmp_path / "f")
    first, second = Filter.open(path), Filter.open(path, mapped=True)
    first.add("first")
    second.add("second")
    first.save(path)
    for loser in (second, second.copy(), second | second):
        with pytest.raises(ConflictError, match="replaced"):
            loser.save(path)
    assert Filter.open(path).contains_many(["first", "second"]) == [True, False]
    second.save(path, overwrite=True)
    assert Filter.open(path).contains_many(["first", "second"]) == [False, True]


def add_in_turns(path, worker):
    for turn in range(5):
        with Filter.edit(path, 10_000, 1e-6) as seen:
            seen.update(f"{worker} {turn} {i}" for i in range(100))


def test_workers_that_edit_one_file_lose_nothing(tmp_path):
    with multiprocessing.get_context("fork").Pool(4) as pool:
        pool.starmap(add_in_turns, [(tmp_path / "f", worker) for worker in range(4)])
    keys = [f"{worker} {turn} {i}" for worker in range(4) for turn in range(5) for i in range(100)]
    assert all(Filter.open(tmp_path / "f").contains_many(keys))


def test_an_edit_saves_only_if_its_block_succeeds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError), Filter.edit("f"):
        pass
    with Filter.edit("f", 100) as seen:
        seen.add("kept")
        monkeypatch.chdir("/")
    with pytest.raises(ZeroDivisionError), Filter.edit(path := tmp_path / "f") as seen:
        seen.add("dropped")
        raise ZeroDivisionError
    with Filter.edit(path) as seen:
        assert seen.contains_many(["kept", "dropped"]) == [True, False]
        with pytest.raises(ConflictError, match="already editing"), Filter.edit(path):
            pass
    with pytest.raises(MismatchError, match="capacity"), Filter.edit(path, 200):
        pass


@pytest.mark.parametrize("action", ["save", "edit"])
def test_a_wait_goes_on_after_a_signal_whose_handler_returns(tmp_path, action):
    Filter(100).save(path := tmp_path / "f")
    with path.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        before = signal.signal(signal.SIGALRM, lambda *_: held.close())
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            if action == "save":
                Filter.build(["new"]).save(path)
            else:
                with Filter.edit(path) as seen:
                    seen.add("new")
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, before)
    assert "new" in Filter.open(path)
