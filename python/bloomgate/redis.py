"""Filters kept in Redis or Valkey, on servers that load the bloomgate module.

`client` is a redis-py `Redis` or `RedisCluster`.
"""

from __future__ import annotations

import json
import math
import operator
import os
import secrets
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import islice
from typing import Any

from bloomgate.errors import Error
from bloomgate.filter import Filter
from bloomgate.records import Key, Keys

__all__ = ["MissingShardError", "ShardedFilter", "download", "upload"]

_VERSION = 1
_MAX_SHARDS = 65536
_MIN_DEFAULT_SHARDS = 64
_KEYS_PER_DEFAULT_SHARD = 20_000_000  # about 27 MB, which a resharding moves in one step
_KEYS_PER_ROUND_TRIP = 65536
_KEYS_PER_COMMAND = 4096
_CHUNK_BYTES = 16 << 20


class MissingShardError(Error):
    """A shard was deleted, evicted or lost, so the filter cannot answer for its keys."""


@dataclass(frozen=True)
class _Layout:
    """What the filter's own key stores, for all clients to agree on."""

    bloomgate: int
    token: str  # in every shard's name, so that a filter made again shares none with the old one
    shards: int
    capacity: int
    fp_rate: float


class ShardedFilter:
    """One Bloom filter, spread over many keys and so over the nodes of a cluster.

    It opens the filter called `name`, or creates it if there is none and `capacity` is given.
    Sizes that differ from the stored ones are a ValueError. Shards grow past their capacity and
    keep the rate.
    """

    def __init__(
        self,
        client: Any,
        name: str,
        capacity: float | None = None,
        fp_rate: float | None = None,
        *,
        shards: int | None = None,
    ) -> None:
        self._client = client
        self.name = name
        stored = client.get(name)
        if stored is None:
            if capacity is None:
                raise LookupError(f"there is no filter {name!r}; give a capacity to create it")
            stored = self._create(_plan(capacity, 0.01 if fp_rate is None else fp_rate, shards))
        self._layout = _read_layout(name, stored)
        for field, given in (("capacity", capacity), ("fp_rate", fp_rate), ("shards", shards)):
            actual = getattr(self._layout, field)
            if given is not None and given != actual:
                raise ValueError(f"{name!r} was created with {field}={actual}, not {given}")
        self.capacity = self._layout.capacity
        self.fp_rate = self._layout.fp_rate
        self.shard_keys = _shard_keys(name, self._layout)

    @property
    def shards(self) -> int:
        return self._layout.shards

    def add(self, key: Key) -> None:
        self.update([key])

    def update(self, *sources: Keys) -> None:
        """Adds the keys. After an error some may be missing; adding them all again is safe."""
        for keys in sources:
            for batch in _batches(keys):
                self._send(batch, "BF.INSERT", "NOCREATE", "ITEMS")

    def __contains__(self, key: Key) -> bool:
        return self._send([_as_bytes(key)], "BF.QUERY")[0]

    def contains_many(self, keys: Keys) -> Any:
        """Returns `key in self` for each key: a NumPy array for a column, and otherwise a list."""
        answers = [answer for batch in _batches(keys) for answer in self._send(batch, "BF.QUERY")]
        numpy = sys.modules.get("numpy")
        return numpy.array(answers, bool) if numpy and hasattr(keys, "__array__") else answers

    def delete(self) -> None:
        """Removes the filter from the servers."""
        stored = self._client.get(self.name)
        if stored is not None and _read_layout(self.name, stored) == self._layout:
            self._client.unlink(self.name)
        self._remove_shards(self._layout)

    def __repr__(self) -> str:
        return f"<ShardedFilter {self.name!r}, {self.shards} shards>"

    def _create(self, layout: _Layout) -> Any:
        """The layout is stored last, so no client opens a half-made filter. One racer wins."""
        share = layout.capacity / layout.shards
        capacity = math.ceil(share + 4 * math.sqrt(share))
        pipeline = self._client.pipeline(transaction=False)
        for shard in _shard_keys(self.name, layout):
            pipeline.execute_command("BF.RESERVE", shard, layout.fp_rate, capacity, "EXPANSION", 2)
        try:
            pipeline.execute()
        except Exception:
            self._remove_shards(layout)
            raise
        ours = json.dumps(asdict(layout))
        if self._client.set(self.name, ours, nx=True):
            return ours
        stored = self._client.get(self.name)
        if _read_layout(self.name, stored) != layout:  # a SET that was retried finds its own value
            self._remove_shards(layout)
        return stored

    def _remove_shards(self, layout: _Layout) -> None:
        pipeline = self._client.pipeline(transaction=False)
        for shard in _shard_keys(self.name, layout):
            pipeline.unlink(shard)
        pipeline.execute()

    def _route(self, items: Sequence[bytes]) -> list[tuple[str, list[int]]]:
        """For each command to send, its shard and the places of its items."""
        places: defaultdict[int, list[int]] = defaultdict(list)
        shards = self.shards
        for place, item in enumerate(items):
            digest = blake2b(item, digest_size=8).digest()
            places[int.from_bytes(digest, "little") % shards].append(place)
        return [
            (self.shard_keys[shard], own[start : start + _KEYS_PER_COMMAND])
            for shard, own in places.items()
            for start in range(0, len(own), _KEYS_PER_COMMAND)
        ]

    def _send(self, items: Sequence[bytes], command: str, *options: str) -> list[bool]:
        """A cluster's pipeline makes one round trip to each node, and follows redirections."""
        routes = self._route(items)
        pipeline = self._client.pipeline(transaction=False)
        for shard, places in routes:
            pipeline.execute_command(command, shard, *options, *(items[i] for i in places))
        answers = [True] * len(items)
        replies = pipeline.execute(raise_on_error=False)
        for (shard, places), reply in zip(routes, replies, strict=True):
            if isinstance(reply, Exception):
                if str(reply).endswith("not found"):
                    raise MissingShardError(f"shard {shard!r} is missing") from reply
                raise reply
            for place, flag in zip(places, reply, strict=True):
                if isinstance(flag, Exception):
                    raise flag
                answers[place] = bool(flag)
        return answers


def _plan(capacity: float, fp_rate: float, shards: int | None) -> _Layout:
    if not 1 <= capacity < math.inf or not 0 < fp_rate < 1:
        raise ValueError("capacity must be at least 1, and fp_rate between 0 and 1")
    if shards is None:
        shards = max(_MIN_DEFAULT_SHARDS, math.ceil(capacity / _KEYS_PER_DEFAULT_SHARD))
    if not 1 <= shards <= _MAX_SHARDS:
        raise ValueError(f"a filter has from 1 to {_MAX_SHARDS} shards, not {shards}")
    token = secrets.token_hex(6)
    return _Layout(_VERSION, token, operator.index(shards), math.ceil(capacity), float(fp_rate))


def _read_layout(name: str, stored: Any) -> _Layout:
    try:
        layout = _Layout(**json.loads(stored))
        if layout.bloomgate == _VERSION and 1 <= layout.shards <= _MAX_SHARDS:
            return layout
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name!r} is not a sharded filter that this release can read")


def _shard_keys(name: str, layout: _Layout) -> list[str]:
    return [f"{name}:{layout.token}:{index}" for index in range(layout.shards)]


def _as_bytes(key: Key) -> bytes:
    """The bytes that a local Filter hashes for the same key."""
    if isinstance(key, str):
        return key.encode()
    if isinstance(key, (bytes, bytearray, memoryview)):
        return bytes(key)
    number = operator.index(key)
    return number.to_bytes(8, "little", signed=number < 0)


def _batches(keys: Any) -> Iterator[list[bytes]]:
    if isinstance(keys, (str, bytes, bytearray)):
        raise TypeError("expected many keys, not one; put it in a list")
    items = map(_as_bytes, keys.to_pylist() if hasattr(keys, "to_pylist") else keys)
    while batch := list(islice(items, _KEYS_PER_ROUND_TRIP)):
        yield batch


def upload(client: Any, key: str, path: str | os.PathLike[str], *, family: str = "BF") -> None:
    """Loads a .bgf file into a new key, for the commands of `family`: BF, CF or CMS."""
    command = f"{family}.LOADCHUNK"
    with open(path, "rb") as file:
        client.execute_command(command, key, 1, f"bgf:{os.fstat(file.fileno()).st_size}")
        try:
            while chunk := file.read(_CHUNK_BYTES):
                client.execute_command(command, key, file.tell() + 1, chunk)
        except Exception:
            client.unlink(key)
            raise


def download(client: Any, key: str, *, family: str = "BF") -> Filter:
    """The key's filter, checked against its checksums. Its `save` writes a .bgf file."""
    command = f"{family}.SCANDUMP"
    cursor, header = client.execute_command(command, key, 0, NEVER_DECODE=True)
    if not header.startswith(b"bgfdump"):
        raise ValueError(f"{key!r} is in RedisBloom's layout, which no .bgf file can hold")
    body = bytearray()
    while cursor:
        cursor, chunk = client.execute_command(command, key, cursor, NEVER_DECODE=True)
        body += chunk or b""
    return Filter.from_bytes(body)
