import os
import pty
import select
import subprocess

from command_support import build, lines


def watch(build_dir, arguments, until, *, stderr_is_terminal=True):
    """Feeds keys to a command until `until(screen, rounds)`; returns what its terminal got."""
    screen, terminal = pty.openpty()
    shown, rounds = b"", 0
    with subprocess.Popen(
        [build_dir / "cli/bloomgate", *arguments],
        stdin=subprocess.PIPE,
        stdout=terminal,
        stderr=terminal if stderr_is_terminal else subprocess.PIPE,
    ) as process:
        while not until(shown, rounds):
            assert rounds < 1000
            os.write(process.stdin.fileno(), lines(0, 100))
            rounds += 1
            if select.select([screen], [], [], 0.02)[0]:
                shown += os.read(screen, 65536)
        shown += process.communicate()[1] or b""
    while select.select([screen], [], [], 0.05)[0]:
        shown += os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    return shown


def test_long_work_shows_progress_and_then_erases_it(build_dir, tmp_path):
    shown = watch(build_dir, ["build", "-o", tmp_path / "f"], lambda shown, _: b"lines" in shown)
    assert shown.endswith(b"\r\x1b[K")
    assert b"\n" not in shown


def test_a_result_is_printed_on_a_clean_line(bloomgate, build_dir, tmp_path):
    path = build(bloomgate, tmp_path / "f", lines(0, 100))
    shown = watch(build_dir, ["check", "-vc", path], lambda shown, _: b"lines" in shown)
    assert shown.endswith(b"\r\x1b[K0\r\n")


def test_there_is_no_bar_without_a_terminal(build_dir, tmp_path):
    arguments = ["build", "-o", tmp_path / "f"]
    assert watch(build_dir, arguments, lambda _, n: n > 40, stderr_is_terminal=False) == b""
