"""A pool of workers that handles each event once, however often it is delivered.

python worker_pool.py SEEN_FOLDER < events.jsonl
"""

import json
import sys
from multiprocessing import Pool

from bloomgate import ExactSet

seen: ExactSet


def start_worker(folder: str) -> None:
    global seen
    seen = ExactSet(folder)


def handle(line: str) -> str | None:
    event = json.loads(line)
    if seen.test_and_add(event["id"]):
        return None
    return f"handled {event['id']}"  # the real work goes here


def main(folder: str) -> None:
    with ExactSet(folder) as everyone, Pool(4, start_worker, [folder]) as pool:
        for result in filter(None, pool.imap_unordered(handle, sys.stdin, chunksize=100)):
            print(result)
        everyone.sync()  # the workers' adds too


if __name__ == "__main__":
    main(sys.argv[1])
