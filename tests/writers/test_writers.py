"""No writer loses another's keys. Each case runs through C, the command line and Python."""

import fcntl
import os
import resource
import shutil
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import pytest
from bloomgate import Filter

FRONT_ENDS = ["c", "command", "python"]
ACL = "system.posix_acl_access"


class Writers:
    """Starts programs that write one file, with their keys on standard input."""

    def __init__(self, build_dir, path, front_end):
        self.path, self.front_end, self.started = path, front_end, []
        self.programs = {
            "c": [build_dir / "tests/writer"],
            "command": [build_dir / "cli/bloomgate"],
            "python": [sys.executable, Path(__file__).with_name("writer.py")],
        }

    def start(self, action, *keys, front_end=None, **options):
        arguments = ["add"] if action == "add" else ["build", "-n", "100000", "-o"]
        command = [*self.programs[front_end or self.front_end], *arguments, self.path]
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        self.started.append(process := subprocess.Popen(command, **pipes, **options))
        process.stdin.writelines(f"{key}\n" for key in keys)
        process.stdin.flush()
        return process

    def run(self, action, *keys, **options):
        return finish(self.start(action, *keys, **options))

    def holding_the_lock(self, *keys):
        process = self.start("add", *keys)
        wait_until(lambda: any("OFDLCK" in lock for lock in locks_on(self.path)))
        return process

    def waiting(self, action, *keys):
        process = self.start(action, *keys)
        process.stdin.close()
        wait_until(lambda: any("->" in lock for lock in locks_on(self.path)))
        return process

    def wrote(self, *keys):
        """Whether the folder has just the file, and that has just these keys."""
        names = os.listdir(self.path.parent)
        return names == [self.path.name] and self.path.read_bytes() == file_of(*keys)


def file_of(*keys):
    built = Filter(100_000)
    built.update(keys)
    return built.to_bytes()


def finish(process):
    """Its complaint, or "" if it succeeded."""
    process.stdin.close()
    message = process.stderr.read()
    assert process.wait() == (2 if message else 0)
    return message


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def locks_on(path):
    facts = path.stat()
    name = f"{os.major(facts.st_dev):02x}:{os.minor(facts.st_dev):02x}:{facts.st_ino} "
    return [lock for lock in Path("/proc/locks").read_text().splitlines() if name in lock]


@pytest.fixture(params=FRONT_ENDS)
def writers(request, build_dir, tmp_path):
    path = tmp_path / "folder" / "f"
    path.parent.mkdir()
    path.write_bytes(file_of("old"))
    yield (writers := Writers(build_dir, path, request.param))
    for process in writers.started:
        with process:
            process.kill()


def test_writers_of_every_front_end_take_turns(writers):
    first = writers.holding_the_lock("first")
    others = [writers.start("add", f"{i}", front_end=FRONT_ENDS[i % 3]) for i in range(6)]
    for process in others:
        process.stdin.close()
    assert [finish(process) for process in [first, *others]] == [""] * 7
    assert writers.wrote("old", "first", *map(str, range(6)))


def test_a_new_filter_waits_for_an_edit(writers):
    editing = writers.holding_the_lock("edited")
    building = writers.waiting("build", "built")
    assert writers.wrote("old")
    assert (finish(editing), finish(building)) == ("", "")
    assert writers.wrote("built")


def test_a_killed_writer_changes_nothing_and_blocks_nobody(writers):
    killed = writers.holding_the_lock("lost")
    waiting = writers.waiting("add", "kept")
    killed.kill()
    assert finish(waiting) == ""
    assert writers.wrote("old", "kept")


@pytest.mark.parametrize("action", ["add", "build"])
def test_ctrl_c_ends_a_wait(writers, action):
    with writers.path.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        waiting = writers.waiting(action, "new")
        waiting.send_signal(signal.SIGINT)
        assert waiting.wait(30) == -signal.SIGINT
    assert writers.wrote("old")


@pytest.mark.parametrize("put", [os.replace, shutil.copyfile, shutil.copy2])
def test_a_file_that_arrives_during_an_edit_is_kept(writers, tmp_path, put):
    other = tmp_path / "other"
    other.write_bytes(file_of("other"))
    shutil.copystat(writers.path, other)  # so that neither its size nor its time differs
    editing = writers.start("add", *["new"] * 50_000)  # more than a pipe holds: the file is read
    put(other, writers.path)
    assert "was replaced or changed" in finish(editing)
    assert writers.wrote("other")


def test_a_file_that_is_removed_during_an_edit_is_made_again(writers):
    editing = writers.start("add", *["new"] * 50_000)
    writers.path.unlink()
    assert finish(editing) == ""
    assert writers.wrote("old", "new")


# NFS and SMB turn flock(2) into a byte lock on the whole file, which needs a writable descriptor.
@pytest.mark.parametrize("lock", [fcntl.flock, fcntl.lockf], ids=["local", "as on NFS"])
def test_a_script_can_hold_the_lock(writers, lock):
    with writers.path.open("r+") as held:
        lock(held, fcntl.LOCK_EX)
        waiting = writers.waiting("add", "new")
    assert finish(waiting) == ""
    assert writers.wrote("old", "new")


def test_the_lock_covers_no_byte_that_a_reader_needs(writers):
    """SMB enforces byte locks against reads."""
    writers.holding_the_lock()
    with writers.path.open("r+") as reader:
        fcntl.lockf(reader, fcntl.LOCK_EX | fcntl.LOCK_NB, 1 << 47)
        with pytest.raises(BlockingIOError):
            fcntl.lockf(reader, fcntl.LOCK_EX | fcntl.LOCK_NB)


def test_a_save_keeps_the_acl_and_other_attributes(writers):
    owner, user, group, mask, other, nobody = 1, 2, 4, 16, 32, 0xFFFFFFFF
    entries = [(owner, 6, nobody), (user, 6, 1234), (group, 0, nobody), (mask, 6, nobody)]
    acl = b"\2\0\0\0" + b"".join(struct.pack("<HHI", *e) for e in [*entries, (other, 0, nobody)])
    try:
        os.setxattr(writers.path, ACL, acl)
        os.setxattr(writers.path, "user.origin", b"nightly")
    except OSError:
        pytest.skip("the file system has no ACLs")
    assert writers.run("add", "new") == ""
    assert os.getxattr(writers.path, ACL) == acl
    assert os.getxattr(writers.path, "user.origin") == b"nightly"

    os.removexattr(writers.path, ACL)
    writers.path.chmod(0o640)
    os.setxattr(writers.path.parent, "system.posix_acl_default", acl)
    assert writers.run("build", "built") == ""
    assert ACL not in os.listxattr(writers.path)
    assert writers.path.stat().st_mode & 0o777 == 0o640


def test_a_failed_save_leaves_nothing(writers):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "too large" in writers.run("add", "new", preexec_fn=limit)
    assert writers.wrote("old")
