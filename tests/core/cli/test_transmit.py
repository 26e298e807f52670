import socket

import pytest


def test_it_sends_at_the_rate_asked_to_the_address_given(sightwalk):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as card:
        card.bind(("127.0.0.1", 0))
        card.settimeout(10)
        address = f"127.0.0.1:{card.getsockname()[1]}"
        options = ["--rate", 200, "--bytes", 64, "--seconds", 0.3, "--json"]
        result = sightwalk("transmit", address, *options).json
        assert {card.recv(2000) for _ in range(result["sent"])} == {bytes(64)}
    assert 0 < result["sent"] <= 60
    assert result["seconds"] >= (result["sent"] - 1) / 200


@pytest.mark.parametrize(
    ("words", "refusal"),
    [
        ([], "required"),
        (["127.0.0.1:port"], "not an address"),
        (["tcp://127.0.0.1:1234"], "not an address"),
        (["127.0.0.1:1234", "--rate", 1e6], "at most 10,000"),
    ],
)
def test_bad_input_is_one_line(sightwalk, words, refusal):
    assert refusal in sightwalk("transmit", *words).refusal
