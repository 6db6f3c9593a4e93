"""Shared by the tests of dedupe and of check --confirm."""

import subprocess


def numbered(start, stop):
    return ("\n".join(map(str, range(start, stop))) + "\n").encode()


def first_occurrences(lines):
    return b"".join(dict.fromkeys(lines.splitlines(keepends=True)))


def stats_of(result):
    rows = (line.rsplit(maxsplit=1) for line in result.stderr.decode().splitlines())
    return {name.removeprefix("bloomgate: "): int(value.replace(",", "")) for name, value in rows}


class Running(subprocess.Popen):
    """A dedupe between two pipes."""

    def __init__(self, build_dir, *arguments, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        super().__init__([build_dir / "cli/bloomgate", "dedupe", *arguments], **pipes | options)

    def __exit__(self, *exception):
        self.kill()
        super().__exit__(*exception)

    def exchange(self, given, wanted):
        self.stdin.write(given)
        self.stdin.flush()
        assert self.stdout.read(len(wanted)) == wanted
