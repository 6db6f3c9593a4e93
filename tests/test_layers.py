"""Dependencies point one way."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
LAYERS = ["core", "kernels", "keys", "kinds", "formats", "api"]


def layers_used_by(folder):
    sources = list(folder.rglob("*.[ch]"))
    assert sources
    included = (re.findall(r'#include "(\w+)/', source.read_text()) for source in sources)
    return {name for names in included for name in names} & set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_uses_only_those_below_it(layer):
    assert layers_used_by(ROOT / "src" / layer) <= set(LAYERS[: LAYERS.index(layer) + 1])


@pytest.mark.parametrize("front_end", ["cli", "python", "redis", "examples"])
def test_a_front_end_uses_only_the_public_header(front_end):
    assert not layers_used_by(ROOT / front_end)
