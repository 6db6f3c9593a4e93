"""Filters kept in Redis or Valkey, on servers that load the bloomgate module.

`client` is a redis-py `Redis` or `RedisCluster`.
"""

from __future__ import annotations

import json
import math
import operator
import os
import sys
from binascii import crc_hqx
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from hashlib import blake2b
from itertools import count, islice
from typing import Any

from bloomgate._core import key_bytes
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
_SLOTS = 16384
_DRAFT_SECONDS = 3600  # after its last chunk, in case the uploader dies
_REPLACEABLE_TYPES = ("none", "bloomgt", "MBbloom", "CMSk-TYPE", "TopK-TYPE")


class MissingShardError(Error):
    """A shard was deleted, evicted or lost, so the filter cannot answer for its keys."""


@dataclass(frozen=True)
class _Plan:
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
            stored = self._create(
                _make_plan(capacity, 0.01 if fp_rate is None else fp_rate, shards)
            )
        self._plan = _read_plan(name, stored)
        for field, given in (("capacity", capacity), ("fp_rate", fp_rate), ("shards", shards)):
            actual = getattr(self._plan, field)
            if given is not None and given != actual:
                raise ValueError(f"{name!r} was created with {field}={actual}, not {given}")
        self.capacity = self._plan.capacity
        self.fp_rate = self._plan.fp_rate
        self.shard_keys = _shard_keys(name, self._plan)

    @property
    def shards(self) -> int:
        return self._plan.shards

    def add(self, key: Key) -> None:
        self.update([key])

    def update(self, *sources: Keys) -> None:
        """Adds the keys. After an error some may be missing; adding them all again is safe."""
        for keys in sources:
            for batch in _batches(keys):
                self._send(batch, "BF.INSERT", "NOCREATE", "ITEMS")

    def __contains__(self, key: Key) -> bool:
        return self._send([key_bytes(key)], "BF.QUERY")[0]

    def contains_many(self, keys: Keys) -> Any:
        """Returns `key in self` for each key: a NumPy array for a column, and otherwise a list."""
        answers = [answer for batch in _batches(keys) for answer in self._send(batch, "BF.QUERY")]
        numpy = sys.modules.get("numpy")
        return numpy.array(answers, bool) if numpy and hasattr(keys, "__array__") else answers

    def delete(self) -> None:
        """Removes the filter from the servers."""
        self._on_shards(self._plan, "UNLINK")
        if self._is_stored(self._plan):
            self._client.unlink(self.name)

    def __repr__(self) -> str:
        return f"<ShardedFilter {self.name!r}, {self.shards} shards>"

    def _create(self, plan: _Plan) -> Any:
        """The plan is stored last, so no client opens a half-made filter. One racer wins.

        Shards that hold items have outlived their plan's key, and only that is made again.
        """
        failure = None
        if not any(self._on_shards(plan, "BF.CARD")):
            failure = self._reserve(plan)
        if failure is None:
            self._client.set(self.name, json.dumps(asdict(plan)), nx=True)
        if not self._is_stored(plan):
            self._on_shards(plan, "UNLINK")
        if failure is not None:
            raise failure
        return self._client.get(self.name)

    def _reserve(self, plan: _Plan) -> Exception | None:
        """Makes the shards that no racer has made, and returns the first failure."""
        share = plan.capacity / plan.shards
        sizes = (plan.fp_rate, math.ceil(share + 4 * math.sqrt(share)), "EXPANSION", 2)
        replies = self._on_shards(plan, "BF.RESERVE", *sizes, raise_on_error=False)
        errors = (reply for reply in replies if isinstance(reply, Exception))
        return next((error for error in errors if not str(error).endswith("item exists")), None)

    def _is_stored(self, plan: _Plan) -> bool:
        stored = self._client.get(self.name)
        return stored is not None and _read_plan(self.name, stored) == plan

    def _on_shards(
        self, plan: _Plan, command: str, *arguments: object, raise_on_error: bool = True
    ) -> Any:
        pipeline = self._client.pipeline(transaction=False)
        for shard in _shard_keys(self.name, plan):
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


def _make_plan(capacity: float, fp_rate: float, shards: int | None) -> _Plan:
    if not 1 <= capacity < math.inf or not 0 < fp_rate < 1:
        raise ValueError("capacity must be at least 1, and fp_rate between 0 and 1")
    if shards is None:
        shards = max(_MIN_DEFAULT_SHARDS, math.ceil(capacity / _KEYS_PER_DEFAULT_SHARD))
    if not 1 <= shards <= _MAX_SHARDS:
        raise ValueError(f"a filter has from 1 to {_MAX_SHARDS} shards, not {shards}")
    return _Plan(_VERSION, operator.index(shards), math.ceil(capacity), float(fp_rate))


def _read_plan(name: str, stored: Any) -> _Plan:
    try:
        plan = _Plan(**json.loads(stored))
        if plan.bloomgate == _VERSION and 1 <= plan.shards <= _MAX_SHARDS:
            return plan
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name!r} is not a sharded filter that this release can read")


def _shard_keys(name: str, plan: _Plan) -> list[str]:
    """Filters share shards only if they are alike, and can find them again from their sizes."""
    token = blake2b(json.dumps(asdict(plan)).encode(), digest_size=6).hexdigest()
    return [f"{name}:{token}:{index}" for index in range(plan.shards)]


def _batches(keys: Any) -> Iterator[list[bytes]]:
    if isinstance(keys, (str, bytes, bytearray)):
        raise TypeError("expected many keys, not one; put it in a list")
    if getattr(getattr(keys, "dtype", None), "kind", None) == "S":
        Filter(1).contains_many(keys)  # raises for binary keys, whose last NULs would be lost
    items = map(key_bytes, keys.to_pylist() if hasattr(keys, "to_pylist") else keys)
    while batch := list(islice(items, _KEYS_PER_ROUND_TRIP)):
        yield batch


def _slot(key: bytes) -> int:
    tag, closed, _ = key.partition(b"{")[2].partition(b"}")
    return crc_hqx(tag if tag and closed else key, 0) % _SLOTS


def _draft_name(key: bytes) -> bytes:
    """A new name that starts with the key's, for ACL patterns, and is in its cluster slot."""
    start, slot = b"%b:upload:%b" % (key, os.urandom(8).hex().encode()), _slot(key)
    return next(name for n in count() if _slot(name := b"%b:%d" % (start, n)) == slot)


def upload(client: Any, key: str, path: str | os.PathLike[str], *, family: str = "BF") -> None:
    """Loads a .bgf file into a key, for the commands of `family`: BF, CF, CMS or TOPK.

    A filter that the key holds answers until the whole file is checked, and is then replaced.
    """
    held = client.execute_command("TYPE", key, NEVER_DECODE=True).decode()
    if not held.startswith(_REPLACEABLE_TYPES):
        raise ValueError(f"{key!r} holds a {held}, not a filter")
    command, draft = f"{family}.LOADCHUNK", _draft_name(client.get_encoder().encode(key))
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        client.execute_command(command, draft, 1, f"bgf:{size}")
        try:
            while client.expire(draft, _DRAFT_SECONDS) and (chunk := file.read(_CHUNK_BYTES)):
                client.execute_command(command, draft, file.tell() + 1, chunk)
            client.execute_command(f"{family}.INFO", draft)  # an error unless it is whole
            client.persist(draft)
            client.rename(draft, key)
        except BaseException:
            client.unlink(draft)
            raise


def download(client: Any, key: str, *, family: str = "BF") -> Filter:
    """The key's filter, checked against its checksums. Its `save` writes a .bgf file."""
    command = f"{family}.SCANDUMP"
    cursor, header = client.execute_command(command, key, 0, NEVER_DECODE=True)
    if not header.startswith(b"bgfdump"):
        raise ValueError(f"{key!r} is in RedisBloom's format, which no .bgf file can hold")
    body = bytearray()
    while cursor:
        cursor, chunk = client.execute_command(command, key, cursor, NEVER_DECODE=True)
        body += chunk or b""
    return Filter.from_bytes(body)
