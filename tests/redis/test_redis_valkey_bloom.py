"""What valkey-bloom's clients send is obeyed, or refused by name."""

import pytest
from redis_steps import in_batches, items, pairs, scan_dump

from tools import peers
from tools.redis_servers import HOST


def test_an_insert_without_items_creates_the_key(server):
    assert server("BF.INSERT", "plain") == server("BF.INSERT", "k", "CAPACITY", 7) == []
    assert server("BF.INFO", "k", "CAPACITY") == [7]
    assert server("BF.INSERT", "other", "NOCREATE") == "ERR not found"


def test_a_seed_chooses_the_bits(server):
    for key, letter in (("a", "x"), ("same", "x"), ("other", "y")):
        assert server("BF.INSERT", key, "SEED", letter * 32, "ITEMS", "item") == [1]
    server("DEBUG", "RELOAD")
    assert scan_dump(server, "BF", "a") == scan_dump(server, "BF", "same")
    assert "seed" in server("BF.MERGE", "a", "other")
    assert server("BF.EXISTS", "other", "item") == 1


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("SEED short", "ERR invalid seed"),
        ("SEED", "ERR invalid seed"),
        ("TIGHTENING 0.5", "ERR TIGHTENING is not supported"),
        ("VALIDATESCALETO 0", "ERR (capacity should be larger than 0)"),
        ("NONSCALING VALIDATESCALETO 9", "ERR cannot use NONSCALING and VALIDATESCALETO"),
        ("WINDOW 5 VALIDATESCALETO 9", "ERR cannot use WINDOW and VALIDATESCALETO"),
    ],
)
def test_an_option_is_refused_by_name(server, options, text):
    assert server("BF.INSERT", "k", *options.split()).startswith(text)
    assert server("DBSIZE") == 0


@pytest.mark.parametrize("expansion", [1, 2])
def test_a_filter_reaches_the_scale_that_it_validates(start, expansion):
    server = start(module_arguments="bf-max-filter-size 60000")
    server("BF.INSERT", "k", "EXPANSION", expansion)
    most = server("BF.INFO", "k", "MAXSCALEDCAPACITY")
    validate = ["BF.INSERT", "new", "EXPANSION", expansion, "VALIDATESCALETO"]
    assert server(*validate, most + 1).endswith("causes bloom object to exceed memory limit")
    assert server(*validate, most) == []
    replies = in_batches(server, "BF.MADD {}", "new", items(2 * most))
    assert set(replies[:most]) == {0, 1}
    assert "ERR problem inserting into filter" in replies


def test_its_fields_are_given_on_request_and_listed_by_valkey(server, flavour):
    server("BF.RESERVE", "k", 0.02, 100)
    assert float(server("BF.INFO", "k", "ERROR")) == 0.02
    assert server("BF.INFO", "k", "TIGHTENING") is None
    added = ["Error rate", "Tightening ratio", "Max scaled capacity"]
    assert list(pairs(server("BF.INFO", "k")))[5:] == (added if flavour == "valkey-9" else [])


@pytest.mark.slow
def test_valkey_py(server):
    peers.pip("valkey")
    import valkey

    with valkey.Valkey(HOST, server.port) as client:
        assert client.execute_command("BF.INSERT", "k", "VALIDATESCALETO", 10**6) == []
        assert client.execute_command("BF.INFO", "k", "MAXSCALEDCAPACITY") >= 10**6
        assert client.bf().madd("k", "a", "a") == [1, 0]
        assert client.bf().insert("fixed", ["a"], capacity=10, error=0.01, noScale=True) == [1]
        assert (client.bf().exists("k", "a"), client.bf().card("k")) == (1, 1)
        assert (client.bf().info("k").capacity, client.bf().info("k").expansionRate) == (100, 2)
