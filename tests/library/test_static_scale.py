"""A huge `static` build. $BLOOMGATE_SCALE_KEYS sets its size; each key takes 9 bytes of disk."""

import json
import os

import pytest

from bench import harness


@pytest.mark.slow
def test_a_huge_build_stays_within_the_filter_and_one_gib(tmp_path):
    keys = int(os.environ.get("BLOOMGATE_SCALE_KEYS", "200_000_000"))
    file = tmp_path / "huge.bgf"
    figures = json.loads(harness.output(harness.program("static_scale.c"), keys, file))
    file.unlink()
    print(f"{keys:,} keys: {figures}")
    assert figures["lost"] == 0
    assert figures["rate"] <= 0.01
    assert figures["bits_per_key"] <= 7.7
    assert figures["peak_bytes"] <= figures["bytes"] + 2**30
