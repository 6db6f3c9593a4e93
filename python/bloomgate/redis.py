"""Filters kept in Redis or Valkey, on servers that load the bloomgate module.

`client` is a redis-py `Redis` or `RedisCluster`.
"""

from __future__ import annotations

import json
import math
import operator
import os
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
        if capacity is not None and 1 <= capacity < math.inf:
            capacity = math.ceil(capacity)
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
        self._on_shards(self._layout, "UNLINK")
        if self._is_stored(self._layout):
            self._client.unlink(self.name)

    def __repr__(self) -> str:
        return f"<ShardedFilter {self.name!r}, {self.shards} shards>"

    def _create(self, layout: _Layout) -> Any:
        """The layout is stored last, so no client opens a half-made filter. One racer wins.

        Shards that hold items have outlived their layout's key, and only that is made again.
        """
        failure = None
        if not any(self._on_shards(layout, "BF.CARD")):
            failure = self._reserve(layout)
        if failure is None:
            self._client.set(self.name, json.dumps(asdict(layout)), nx=True)
        if not self._is_stored(layout):
            self._on_shards(layout, "UNLINK")
        if failure is not None:
            raise failure
        return self._client.get(self.name)

    def _reserve(self, layout: _Layout) -> Exception | None:
        """Makes the shards that no racer has made, and returns the first failure."""
        share = layout.capacity / layout.shards
        sizes = (layout.fp_rate, math.ceil(share + 4 * math.sqrt(share)), "EXPANSION", 2)
        replies = self._on_shards(layout, "BF.RESERVE", *sizes, raise_on_error=False)
        errors = (reply for reply in replies if isinstance(reply, Exception))
        return next((error for error in errors if not str(error).endswith("item exists")), None)

    def _is_stored(self, layout: _Layout) -> bool:
        stored = self._client.get(self.name)
        return stored is not None and _read_layout(self.name, stored) == layout

    def _on_shards(
        self, layout: _Layout, command: str, *arguments: object, raise_on_error: bool = True
    ) -> Any:
        pipeline = self._client.pipeline(transaction=False)
        for shard in _shard_keys(self.name, layout):
            pipeline.execute_command(command, shard, *arguments)
        return pipeline.execute(raise_on_error=raise_on_error)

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
    return _Layout(_VERSION, operator.index(shards), math.ceil(capacity), float(fp_rate))


def _read_layout(name: str, stored: Any) -> _Layout:
    try:
        layout = _Layout(**json.loads(stored))
        if layout.bloomgate == _VERSION and 1 <= layout.shards <= _MAX_SHARDS:
            return layout
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name!r} is not a sharded filter that this release can read")


def _shard_keys(name: str, layout: _Layout) -> list[str]:
    """Filters share shards only if they are alike, and can find them again from their sizes."""
    token = blake2b(json.dumps(asdict(layout)).encode(), digest_size=6).hexdigest()
    return [f"{name}:{token}:{index}" for index in range(layout.shards)]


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
