"""Real processes share a set: they race, fork, die, stop and fill the disk."""

import contextlib
import errno
import mmap
import multiprocessing
import os
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from bloomgate import ConflictError, ExactSet

MEMORY = 4 << 20
WORKERS = 3
pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def shared_zeros(*shape, dtype=np.uint8):
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    return np.frombuffer(mmap.mmap(-1, size), dtype).reshape(shape)


def fork(work, *arguments):
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments, daemon=True)
    process.start()
    return process


def finish(*processes):
    for process in processes:
        process.join(120)
    assert [process.exitcode for process in processes] == [0] * len(processes)


@pytest.mark.parametrize("inherits", [False, True])
def test_each_key_is_new_exactly_once(tmp_path, inherits):
    count = 400_000
    told_new = shared_zeros(WORKERS, count)

    def work(number):
        with inherited if inherits else ExactSet(tmp_path, memory=MEMORY) as seen:
            for key in range(5000):
                told_new[number, key] += not seen.test_and_add(key)
            for keys in np.array_split(np.arange(count), 300):
                told_new[number, keys] += ~seen.test_and_add_many(keys)

    inherited = ExactSet(tmp_path, memory=MEMORY) if inherits else None
    finish(*[fork(work, number) for number in range(WORKERS)])
    assert (told_new.sum(axis=0) == 1).all()
    with ExactSet(tmp_path) as seen:
        assert len(seen) == count


@pytest.mark.parametrize("kills", [50, pytest.param(3000, marks=pytest.mark.slow)])
def test_kills_and_stops_at_random_points(tmp_path, kills):
    count, batch = 50_000_000, 500
    told_new, reached = shared_zeros(WORKERS, count), shared_zeros(WORKERS, dtype=np.int64)

    def work(number, seed):
        chance = random.Random(seed)
        while True:
            with ExactSet(tmp_path, memory=MEMORY) as seen:
                while chance.random() > 0.002:
                    start = min(max(0, int(reached.max()) - chance.randrange(batch)), count - batch)
                    keys = np.arange(start, start + chance.choice([1, batch]))
                    told_new[number, keys] += ~seen.test_and_add_many(keys)
                    reached[number] = max(reached[number], keys[-1] + 1)
                    if chance.random() < 0.002:
                        seen.sync()

    def kill(process):
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL

    chance = random.Random(1)
    workers = [fork(work, number, number) for number in range(WORKERS)]
    for round_ in range(kills):
        os.kill((stopped := chance.choice(workers)).pid, signal.SIGSTOP)
        time.sleep(chance.uniform(0, 0.01))
        os.kill(stopped.pid, signal.SIGCONT)
        time.sleep(chance.uniform(0, 0.01))
        for number in range(WORKERS) if round_ % 25 == 0 else [chance.randrange(WORKERS)]:
            kill(workers[number])
            workers[number] = fork(work, number, chance.random())
    for process in workers:
        kill(process)

    end = int(reached.max())
    times_new = told_new[:, : end + batch].sum(axis=0, dtype=np.uint8)
    assert times_new.max() == 1
    with ExactSet(tmp_path) as seen:
        found = seen.contains_many(np.arange(end + 2 * batch))
        assert found[:end].all()
        assert len(seen) == found.sum()


def test_threads_share_a_handle_while_the_process_forks(tmp_path):
    def count_new(_):
        return sum((~seen.test_and_add_many(keys)).sum() for keys in batches)

    def in_child(key):
        assert not seen.test_and_add(key)
        seen.close()

    batches = np.array_split(np.arange(300_000), 300)
    with ExactSet(tmp_path, memory=MEMORY) as seen, ThreadPoolExecutor(3) as pool:
        counts = pool.map(count_new, range(3))
        for number in range(5):
            finish(fork(in_child, f"child {number}"))
        assert sum(counts) == 300_000
        assert len(seen) == 300_005


def test_a_reader_sees_adds_at_once_across_generations(tmp_path):
    with ExactSet(tmp_path, memory=MEMORY) as writer, ExactSet(tmp_path) as reader:
        for keys in np.array_split(np.arange(300_000), 10):
            assert not reader.contains_many(keys).any()
            writer.update(keys)
            assert reader.contains_many(keys).all()
            assert len(reader) == keys[-1] + 1


def test_racing_creators_make_one_set(tmp_path):
    def create(_):
        together.wait()
        with ExactSet(tmp_path / "new") as seen:
            return seen.test_and_add("key")

    together = threading.Barrier(6)
    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(create, range(6))) == [False] + [True] * 5


def test_a_dedupe_and_a_shared_set_keep_each_other_out(bloomgate, build_dir, tmp_path):
    with ExactSet(tmp_path):
        assert b"in use" in bloomgate("dedupe", "--state", tmp_path, status=2).stderr
    command = [build_dir / "cli/bloomgate", "dedupe", "--state", tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as run:
        run.stdin.write(b"a\n")
        assert run.stdout.readline() == b"a\n"
        with pytest.raises(ConflictError, match="in use"):
            ExactSet(tmp_path)


@pytest.mark.parametrize("ballast", [10 << 20, 11 << 20, 12 << 20, 14 << 20])
def test_a_full_disk_fails_adds_and_loses_nothing(small_disk, ballast):
    (small_disk / "ballast").write_bytes(bytes(ballast))
    with ExactSet(small_disk / "set", memory=MEMORY) as seen:
        added = 0
        with pytest.raises(OSError, match="No space") as raised:
            for added in range(0, 1_000_000, 1000):
                seen.update(np.arange(added, added + 1000))
        assert raised.value.errno == errno.ENOSPC
        with contextlib.suppress(OSError):
            seen.sync()
        assert seen.contains_many(np.arange(added)).all()
        assert -1 not in seen

        (small_disk / "ballast").unlink()
        assert not seen.test_and_add(-1)
    with ExactSet(small_disk / "set") as seen:
        assert seen.contains_many(np.arange(-1, added)).all()


def test_a_dedupe_that_fills_the_disk_frees_what_it_took(bloomgate, small_disk):
    bloomgate("dedupe", "--state", small_disk, input=b"0\n")
    free = os.statvfs(small_disk).f_bfree
    lines = b"".join(b"%d\n" % number for number in range(1_100_000))
    options = ["dedupe", "--state", small_disk, "--memory", "8MiB"]
    assert b"No space" in bloomgate(*options, input=lines, status=2).stderr
    assert os.statvfs(small_disk).f_bfree == free
    assert bloomgate(*options, input=b"0\n1\n").stdout == b"1\n"
