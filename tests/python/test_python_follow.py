"""`Filter.open(path, follow=True)`."""

import gc
import os
import pickle
import threading
import time

import pytest
from bloomgate import Filter, UnsupportedError


def write(path, key, capacity=100):
    built = Filter(capacity, 1e-6)
    built.add(key)
    built.save(path)
    return path


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


def followers():
    return sum(thread.name == "bloomgate follower" for thread in threading.enumerate())


@pytest.mark.parametrize("mapped", [False, True])
def test_only_a_sound_replacement_is_picked_up(tmp_path, caplog, mapped):
    path = write(tmp_path / "f", "old")
    damaged = bytearray(write(tmp_path / "next", "new", 2_000_000).read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (tmp_path / "damaged").write_bytes(damaged)
    with Filter.open(path, follow=True, mapped=mapped) as blocked:
        path.unlink()
        assert eventually(lambda: "No such file" in caplog.text)
        os.replace(tmp_path / "damaged", path)
        assert eventually(lambda: "damaged" in caplog.text)
        assert blocked.contains_many(["old", "new"]) == [True, False]
        os.replace(tmp_path / "next", path)
        assert eventually(lambda: "new" in blocked)
        assert "old" not in blocked
    assert len(caplog.records) == 2


def test_a_link_is_followed_anew_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.symlink(write("monday", "old"), "current")
    os.symlink(write("tuesday", "new"), "next")
    with Filter.open("current", follow=True) as blocked:
        monkeypatch.chdir("/")
        os.replace(tmp_path / "next", tmp_path / "current")
        assert eventually(lambda: "new" in blocked)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_and_a_pickle_go_on_following(tmp_path):
    with Filter.open(path := write(tmp_path / "f", "old"), follow=True) as blocked:
        if not (child := os.fork()):
            os._exit(not eventually(lambda: "new" in blocked))
        with pickle.loads(pickle.dumps(blocked)) as restored:
            write(path, "new")
            assert eventually(lambda: "new" in restored)
        assert os.waitpid(child, 0)[1] == 0


def test_changes_are_refused_since_the_next_file_would_lose_them(tmp_path):
    with Filter.open(write(tmp_path / "f", "old"), follow=True) as blocked:
        changes = [blocked.add, blocked.test_and_add, blocked.update, blocked.test_and_add_many]
        for change in [*changes, lambda _: blocked.clear(), lambda _: blocked.update(blocked)]:
            with pytest.raises(UnsupportedError, match="follows"):
                change(("new",) if change in changes[2:] else "new")
        (copy := blocked.copy()).add("new")
        assert "new" in copy and "new" not in blocked


def test_the_thread_ends_with_the_filter(tmp_path):
    path = write(tmp_path / "f", "old")
    with pytest.raises(FileNotFoundError):
        Filter.open(tmp_path / "missing", follow=True)
    closed, dropped = Filter.open(path, follow=True), Filter.open(path, follow=True)
    assert followers() >= 2
    closed.close()
    del dropped
    gc.collect()
    assert eventually(lambda: followers() == 0)
