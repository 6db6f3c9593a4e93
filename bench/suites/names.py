"""Looking up plain and international names in a blocklist."""

import random
import time

from bloomgate import Filter

from bench import harness

SCRIPTS = {
    "ASCII": "abcdefghijklmnop",
    "German": "abcdefghijklmnäü",
    "Cyrillic": "абвгдежзиклмнопр",
    "Chinese": "中文域名网站测试例子商城新闻",
    "Hindi, with marks": ["क", "भा", "र", "त्", "सं", "ग", "ठ", "नि"],
}


def run(quick: bool) -> list[harness.Table]:
    count, chance = 50_000 if quick else 500_000, random.Random(1)
    table = harness.Table(
        "Hosts with a label of 8 letters, in batches from Python, in ns a key",
        ["Script", "domain add", "domain lookup", "url add", "url lookup"],
    )
    for script, letters in SCRIPTS.items():
        names = [
            f"www.{''.join(chance.choices(letters, k=8))}.example".encode() for _ in range(count)
        ]
        row = []
        for keys, asked in ("domain", names), ("url", [b"http://%s/a/b" % name for name in names]):
            blocked = Filter(count, keys=keys)
            for work in blocked.update, blocked.contains_many:
                start = time.process_time()
                work(asked)
                row.append((time.process_time() - start) / count * 1e9)
        table.add(script, *row)
    return [table]
