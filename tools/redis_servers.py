"""Real Redis and Valkey servers on free loopback ports, for the tests and the benchmarks."""

import os
import re
import socket
import subprocess
import time
from pathlib import Path

HOST = "127.0.0.1"


class Error(str):
    """An error reply, with its exact text."""


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} seconds")
        time.sleep(0.005)


def free_port():
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def encode(*words):
    parts = [word if isinstance(word, bytes) else str(word).encode() for word in words]
    return b"*%d\r\n" % len(parts) + b"".join(b"$%d\r\n%b\r\n" % (len(p), p) for p in parts)


class Connection:
    """A client that, unlike a client library, shows each reply as the server sent it."""

    def __init__(self, port):
        self.socket = socket.create_connection((HOST, port), timeout=300)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = self.socket.makefile("rb")

    def __call__(self, *words):
        self.socket.sendall(encode(*words))
        return self.read()

    def read(self):
        """Simple strings come as str, bulk strings as bytes, and maps as dict."""
        line = self.file.readline()
        if not line:
            raise ConnectionError("the server closed the connection")
        mark, text = line[:1], line[1:-2].decode()
        if mark == b"_" or (mark in b"$*" and text == "-1"):
            return None
        if mark in b"$=":
            data = self.file.read(int(text))
            self.file.read(2)
            return data
        if mark in b"*~>":
            return [self.read() for _ in range(int(text))]
        if mark == b"%":
            return {self.read(): self.read() for _ in range(int(text))}
        return {b"+": str, b"-": Error, b":": int, b",": float, b"#": "t".__eq__}[mark](text)

    def close(self):
        self.file.close()
        self.socket.close()


def environment_for(module, extra):
    """A module built with AddressSanitizer needs its runtime to be loaded before anything else."""
    environment = os.environ | dict(extra)
    linked = subprocess.run(["ldd", module], capture_output=True, text=True, check=True).stdout
    if runtime := re.search(r"/\S*libasan\S*", linked):
        environment["LD_PRELOAD"] = f"{runtime[0]} {environment.get('LD_PRELOAD', '')}"
        environment["ASAN_OPTIONS"] = "detect_leaks=0:allocator_may_return_null=1"
    return environment


class Server:
    """Calling it runs a command. Settings are redis.conf's, with `_` for `-`."""

    def __init__(self, program, module, directory, module_arguments="", environment=(), **settings):
        self.directory = Path(directory)
        self.directory.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.program = program
        self.environment = environment_for(module, environment)
        self.process = self.connection = None
        self.earlier_starts = 0
        settings = {
            "bind": HOST,
            "port": self.port,
            "save": '""',
            "appendfsync": "always",  # the default may answer before it writes, and tests kill
            "enable_debug_command": "local",
            "repl_diskless_sync_delay": 0,
            "loadmodule": f'"{module}" {module_arguments}',
        } | settings
        lines = [f"{name.replace('_', '-')} {value}\n" for name, value in settings.items()]
        (self.directory / "redis.conf").write_text("".join(lines))

    def start(self):
        with open(self.directory / "log", "ab") as log:
            self.process = subprocess.Popen(
                [self.program, "./redis.conf"],
                cwd=self.directory,
                env=self.environment,
                stdout=log,
                stderr=log,
            )
        wait_until(lambda: self._listens() and self("PING") == "PONG", seconds=300)
        return self

    def _listens(self):
        if self.process.poll() is not None:
            raise ChildProcessError(self.log())
        # Its own word for it, so that a port that another program took is never mistaken for it.
        if self.connection is None and self.log().count("Ready to accept") > self.earlier_starts:
            self.connection = self.connect()
        return self.connection is not None

    def kill(self):
        """As kill -9 does."""
        if self.connection:
            self.connection.close()
            self.connection = None
        if self.process:
            self.process.kill()
            self.process.wait()
            self.earlier_starts = self.log().count("Ready to accept")

    def restart(self):
        self.kill()
        return self.start()

    def connect(self):
        return Connection(self.port)

    def __call__(self, *words):
        return self.connection(*words)

    def log(self):
        return (self.directory / "log").read_text(errors="replace")

    def info(self, section):
        lines = self("INFO", section).decode().splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)
