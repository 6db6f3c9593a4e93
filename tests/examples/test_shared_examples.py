"""The examples in which several processes share an exact set."""

import json
import os
import random
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tools.commands import ROOT, run

PAGES = 120


def test_the_pool_handles_each_event_once_across_runs(tmp_path):
    def handled(ids):
        events = "".join(json.dumps({"id": f"e{number}"}) + "\n" for number in ids)
        printed = run(sys.executable, ROOT / "examples/worker_pool.py", tmp_path, input=events)
        return sorted(int(line.removeprefix("handled e")) for line in printed.splitlines())

    assert handled(random.Random(1).sample([*range(3000)] * 3, 9000)) == [*range(3000)]
    assert handled(range(2990, 3010)) == [*range(3000, 3010)]


class Site(BaseHTTPRequestHandler):
    """Holds the first two pages back until both crawlers have come, so that they do race."""

    def do_GET(self):
        number = int(self.path[1:])
        self.server.fetched.append(number)
        if number < 2:
            self.server.both.wait()
        links = {0, 1, (number + 2) % PAGES, number * 7 % PAGES, (number * 3 + 1) % PAGES}
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write("".join(f'<a href="/{link}">link</a>' for link in links).encode())

    def log_message(self, *_):
        pass


def test_two_scrapy_processes_fetch_each_page_once_between_them(tmp_path):
    def start(first_page):
        url = f"url=http://127.0.0.1:{site.server_port}/{first_page}"
        command = [sys.executable, "-m", "scrapy", "runspider", ROOT / "examples/scrapy_crawler.py"]
        options = ["-a", url, "-L", "ERROR", "-s", "TELNETCONSOLE_ENABLED=0"]
        environment = os.environ | {"no_proxy": "127.0.0.1"}
        return subprocess.Popen([*command, *options], cwd=tmp_path, env=environment)

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        site.fetched, site.both = [], threading.Barrier(2, timeout=60)
        threading.Thread(target=site.serve_forever, daemon=True).start()
        with start(0) as first, start(1) as second:
            assert (first.wait(), second.wait()) == (0, 0)
        site.shutdown()
    assert sorted(site.fetched) == [*range(PAGES)]
