"""What the tests of the commands share."""

import json

FIXED_KINDS = ["bloom", "split-block", "classic", "partitioned"]
REMOVING_KINDS = ["counting", "cuckoo"]
ADDING_KINDS = [*FIXED_KINDS, *REMOVING_KINDS, "scalable", "window"]
KINDS = [*ADDING_KINDS, "static", "count-min", "top-k"]


def lines(start, stop, prefix="key-"):
    return "".join(f"{prefix}{i}\n" for i in range(start, stop)).encode()


def build(bloomgate, path, keys, *options):
    bloomgate("build", "-o", path, *options, input=keys)
    return path


def info(bloomgate, path, *options):
    return json.loads(bloomgate("info", path, "--json", *options).stdout)


def holds_all(bloomgate, path, keys, *options):
    return bloomgate("check", path, *options, input=keys).stdout == keys


def refusal(bloomgate, *arguments, input=b""):
    """The message of a command that must fail."""
    message = bloomgate(*arguments, input=input, status=2).stderr.decode(errors="replace")
    assert message.startswith("bloomgate: ")
    return message


def refusal_that_keeps(bloomgate, path, *arguments, input=b""):
    """The same, for a command that must also leave `path` and its folder as they were."""
    before = path.read_bytes(), sorted(path.parent.iterdir())
    message = refusal(bloomgate, *arguments, input=input)
    assert (path.read_bytes(), sorted(path.parent.iterdir())) == before
    return message
