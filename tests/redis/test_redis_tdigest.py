"""TDIGEST.*: its answers, its accuracy, and the defects of RedisBloom's that it lacks."""

import bisect
import math
import random
import struct
import sys

import pytest
from redis_steps import WRONG_TYPE, pairs, rdb_fields, sealed

from tools.redis_servers import Error

MAX = sys.float_info.max


def numbers(server, command, *arguments):
    return [float(reply) for reply in server(f"TDIGEST.{command}", "k", *arguments)]


def make(server, values, key="k", compression=100):
    assert server("TDIGEST.CREATE", key, "COMPRESSION", compression) == "OK"
    assert server("TDIGEST.ADD", key, *values) == "OK"


def test_a_few_values_get_exact_answers(server, resp3):
    make(server, [5, 1, 3, 3, 8])
    assert numbers(server, "QUANTILE", 0, 0.2, 0.5, 1) == [1, 3, 3, 8]
    assert numbers(server, "CDF", 0, 1, 3, 4, 8, "inf") == [0, 0.1, 0.4, 0.6, 0.9, 1]
    assert server("TDIGEST.RANK", "k", 0, 1, 3, 8, 9) == [-1, 0, 2, 4, 5]
    assert server("TDIGEST.REVRANK", "k", 0, 1, 3, 8, 9) == [5, 4, 3, 0, -1]
    assert numbers(server, "BYRANK", *range(6)) == [1, 3, 3, 5, 8, math.inf]
    assert numbers(server, "BYREVRANK", *range(6)) == [8, 5, 3, 3, 1, -math.inf]
    assert resp3("TDIGEST.TRIMMED_MEAN", "k", 0.2, 1) == 4.75
    assert [resp3("TDIGEST.MIN", "k"), resp3("TDIGEST.MAX", "k")] == [1, 8]
    assert resp3("TDIGEST.INFO", "k")["Observations"] == 5

    assert server("TDIGEST.RESET", "k") == "OK"
    assert server("TDIGEST.QUANTILE", "k", 0.5) == [b"nan"] == [server("TDIGEST.MIN", "k")]
    assert server("TDIGEST.RANK", "k", 1) == [-2]


ERRORS = {
    "CREATE k": "key already exists",
    "CREATE new SIZE 5": "wrong keyword",
    "CREATE new COMPRESSION x": "error parsing compression parameter",
    "CREATE new COMPRESSION 0": "compression parameter needs to be a positive integer",
    f"CREATE new COMPRESSION {2**62}": "allocation failed",
    "ADD new x": "key does not exist",
    "ADD k 1 nan": "error parsing val parameter",
    "ADD k 1 1e999": "error parsing val parameter",
    "ADD k 1 -.": "error parsing val parameter",
    "ADD k 1 1.2.3": "error parsing val parameter",
    "ADD k 1 inf": "val parameter needs to be a finite number",
    "MERGE k x k": "error parsing numkeys",
    "MERGE k 0 k": "numkeys needs to be a positive integer",
    "MERGE k 2 k new": "key does not exist",
    "MERGE k 1 k OVERRIDE OTHER": "wrong keyword",
    f"MERGE k 1 k COMPRESSION {2**50}": "allocation of destination digest failed",
    "QUANTILE k x": "error parsing quantile",
    "QUANTILE k 0 1.1": "quantile should be in [0,1]",
    "CDF k x": "error parsing cdf",
    "RANK k x": "error parsing value",
    "BYRANK k 0.5": "error parsing rank",
    "BYREVRANK k -1": "rank needs to be non negative",
    "TRIMMED_MEAN k x 1": "error parsing low_cut_percentile",
    "TRIMMED_MEAN k 0 x": "error parsing high_cut_percentile",
    "TRIMMED_MEAN k 0 2": "low_cut_percentile and high_cut_percentile should be in [0,1]",
    "TRIMMED_MEAN k 1 1": "low_cut_percentile should be lower than high_cut_percentile",
    "LOAD new x": "received bad data",
}


def test_errors_have_their_texts_and_change_nothing(server):
    make(server, [1])
    server("BF.ADD", "bf", "a")
    before = server("DEBUG", "DIGEST")
    for command, text in ERRORS.items():
        assert server(*f"TDIGEST.{command}".split()) == f"ERR T-Digest: {text}", command
    for command in ("CREATE bf", "ADD bf 1", "MERGE bf 1 k", "MERGE k 1 bf", "INFO bf"):
        assert server(*f"TDIGEST.{command}".split()) == WRONG_TYPE
    for command in ("CREATE new COMPRESSION", "MERGE k 2 k", "MERGE k 1 k COMPRESSION"):
        assert "wrong number of arguments" in server(*f"TDIGEST.{command}".split())
    assert server("DEBUG", "DIGEST") == before


def test_every_decimal_is_read_as_the_nearest_double(server):
    generator = random.Random(1)
    texts = ["0", "-0.0", "7.", ".5", "+2", "1e3", "9007199254740993", "9" * 25, f"0.{1:030}"]
    for _ in range(4000):
        digits = "".join(generator.choices("0123456789", k=generator.randint(1, 21)))
        point = generator.randint(0, len(digits))
        texts.append(f"{generator.choice('-0')}{digits[:point]}.{digits[point:]}")
    texts += [f"{2**52 + i}.5" for i in range(100)]  # halfway between two doubles
    make(server, texts, compression=100_000)
    assert numbers(server, "BYRANK", *range(len(texts))) == sorted(map(float, texts))


def test_a_merge_chooses_its_compression_and_keeps_the_expiry(server):
    make(server, [1], "a", 50)
    make(server, [2, 3], "b", 200)
    server("EXPIRE", "a", 100)
    for command, compression, weight in [
        ("new 2 a b", 200, 3),
        ("a 3 a b b", 50, 6),
        ("a 1 b OVERRIDE", 200, 2),
        ("a 1 b OVERRIDE COMPRESSION 9", 9, 2),
    ]:
        assert server("TDIGEST.MERGE", *command.split()) == "OK"
        info = pairs(server("TDIGEST.INFO", command.split()[0]))
        assert (info["Compression"], info["Observations"]) == (compression, weight)
    assert server("TTL", "a") > 0


@pytest.mark.parametrize("compression", [1, 100])
def test_the_largest_values_and_weights_stay_finite(server, compression):
    make(server, [-MAX, MAX, 5e-324, MAX / 3] * 500, compression=compression)
    while (reply := server("TDIGEST.MERGE", "k", 1, "k")) == "OK":
        assert server("TDIGEST.ADD", "k", 1, -1) == server("DEBUG", "RELOAD") == "OK"
        values = numbers(server, "QUANTILE", *(i / 20 for i in range(21)))
        assert values == sorted(values)
        assert (values[0], values[-1]) == (-MAX, MAX)
        assert all(0 <= share <= 1 for share in numbers(server, "CDF", *values))
        assert math.isfinite(float(server("TDIGEST.TRIMMED_MEAN", "k", 0.4, 1)))
    assert reply == "ERR T-Digest: overflow detected"
    assert pairs(server("TDIGEST.INFO", "k"))["Observations"] >= 2**62


# RedisBloom's mean and worst rank errors, over ten streams of a million lognormal values.
REDISBLOOM_ERRORS = {0.5: (0.0097, 0.016), 0.99: (0.00013, 0.00021), 0.999: (1e-5, 2.2e-5)}


def rank_errors(server, count, seed, order=list):
    generator = random.Random(seed)
    values = order(generator.lognormvariate(0, 1) for _ in range(count))
    server("DEL", "k")
    server("TDIGEST.CREATE", "k")
    for start in range(0, count, 1000):
        server("TDIGEST.ADD", "k", *values[start : start + 1000])
    values.sort()
    estimates = zip(REDISBLOOM_ERRORS, numbers(server, "QUANTILE", *REDISBLOOM_ERRORS), strict=True)
    return {q: abs(bisect.bisect(values, value) / count - q) for q, value in estimates}


@pytest.mark.parametrize("order", [list, sorted])
def test_rank_errors_shrink_towards_the_tail_in_any_order(server, order):
    for quantile, error in rank_errors(server, 100_000, 2, order).items():
        assert error <= 0.06 * quantile * (1 - quantile)


@pytest.mark.slow
def test_rank_errors_are_below_redisblooms(server, flavour):
    if flavour != "debian":
        pytest.skip("once is enough")
    streams = [rank_errors(server, 1_000_000, seed) for seed in range(10)]
    for quantile, (mean, worst) in REDISBLOOM_ERRORS.items():
        errors = [stream[quantile] for stream in streams]
        print(quantile, sum(errors) / len(errors), max(errors))
        assert sum(errors) / len(errors) <= mean
        assert max(errors) <= worst


def test_reads_change_nothing(server):
    make(server, range(500))
    before = server("DUMP", "k")
    for command in ("QUANTILE k 0.5", "CDF k 9", "TRIMMED_MEAN k 0 1", "RANK k 1", "BYRANK k 1"):
        assert not isinstance(server(*f"TDIGEST.{command}".split()), Error)
    assert server("DUMP", "k") == before


def test_one_value_and_a_repeated_maximum_have_right_answers(server):
    make(server, [7])
    assert numbers(server, "QUANTILE", 0.5) + numbers(server, "CDF", 7) == [7, 0.5]
    assert [server("TDIGEST.TRIMMED_MEAN", "k", 0, 1), *server("TDIGEST.RANK", "k", 7)] == [b"7", 0]
    server("TDIGEST.ADD", "k", 9, 9, 9)
    assert numbers(server, "CDF", 9) == [0.625]


def restore(server, least, most, weight, centroids, unmerged=0):
    """Loads a digest in RedisBloom's saved form."""
    server("TDIGEST.CREATE", "empty")
    frame = server("DUMP", "empty")
    head = [100.0, float(least), float(most), 610, len(centroids), unmerged, 1]
    reals = [weight, unmerged, *(mean for mean, _ in centroids), *(w for _, w in centroids)]
    payload = frame[:10] + rdb_fields(*head, *map(float, reals)) + frame[-10:-8]
    return server("RESTORE", "k", 0, sealed(payload), "REPLACE")


def test_the_value_that_redisbloom_does_not_save_is_recovered(server):
    assert restore(server, 7, 7, 0, [], unmerged=1) == "OK"
    assert numbers(server, "BYRANK", 0, 1) == [7, math.inf]
    assert restore(server, 2, 7, 3, [(0, 0), (2, 1), (3, 1)]) == "OK"
    assert numbers(server, "BYRANK", 0, 1, 2) == [2, 3, 7]


def test_end_centroids_of_weight_two_give_numbers(server):
    assert restore(server, 1, 9, 4, [(2, 2), (8, 2)]) == "OK"
    assert numbers(server, "BYRANK", 0, 1, 2, 3) == [1, 2, 5, 8]


@pytest.mark.parametrize(
    "damaged",
    [
        (1, 2, 2, [(2, 1), (1, 1)]),
        (1, 2, 2, [(1, 1), (3, 1)]),
        (1, 2, 9, [(1, 1), (2, 1)]),
        (1, 2, 2, [(1, 1), (math.nan, 1)]),
        (1, 2, 2, [(1, 0.5), (2, 1.5)]),
        (1, 2, 2, [(1, 3), (2, -1)]),
        (1, math.inf, 1, [(1, 1)]),
        (1, 2, 0, []),
        (2, 1, 1, []),
        (1, 1, 611, [(1, 1)] * 611),
    ],
)
def test_an_impossible_digest_is_refused(server, damaged):
    assert isinstance(restore(server, *damaged), Error)
    least, most, weight, centroids = damaged
    reals = [least, most, weight, *(number for centroid in centroids for number in centroid)]
    data = struct.pack(f"<QQ{len(reals)}d", 100, 0, *reals)
    assert server("TDIGEST.LOAD", "k", data) == "ERR T-Digest: received bad data"
