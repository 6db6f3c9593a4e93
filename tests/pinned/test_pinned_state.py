"""A dedupe state opens for ever. This one saw the numbers from 1 to 310, in two runs."""

import shutil

import pin


def test_the_pinned_state_remembers_and_grows(bloomgate, tmp_path):
    state = shutil.copytree(pin.HERE / "state", tmp_path / "state")
    for end in range(311, 315):  # enough runs to merge with the pinned ones
        lines = pin.as_lines(b"%d" % number for number in range(1, end + 1))
        assert bloomgate("dedupe", "--state", state, input=lines).stdout == b"%d\n" % end
