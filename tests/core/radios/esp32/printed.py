"""Lines as each firmware prints them, written from ESP-IDF's table and not from the decoder's."""

import base64

import numpy as np

SENDER = "1a:00:00:00:00:00"
LEGACY = [*range(-26, 0), *range(1, 27)]
HT20 = [*range(-28, 0), *range(1, 29)]
HT40 = [*range(-58, -1), *range(2, 59)]
HE20 = [*range(-122, -1), *range(2, 123)]


def spans(*ends):
    """Give the tone of each pair in a field, from the first and last of each run."""
    return [tone for first, last in ends for tone in range(first, last + 1)]


def measurement(tone, seed=0):
    """The real and imaginary parts that are planted at a tone."""
    return (tone + seed) % 97 + 1, -((3 * tone + seed) % 89) - 1


def values_of(field, tones, *, before=0, after=0, null=(7, 7), seed=0):
    """Print a field imaginary part first, between so many pairs of other fields."""
    pairs = [measurement(tone, seed)[::-1] if tone in tones else null for tone in field]
    return np.ravel([(5, 5)] * before + pairs + [(9, 9)] * after).tolist()


def planted(tones, seed=0):
    return [list(measurement(tone, seed)) for tone in tones]


def ht40_values(seed=0):
    return values_of(spans((0, 63), (-64, -1)), HT40, before=64, seed=seed)


def line(
    values=None,
    firmware="esp-csi",
    *,
    number=1,
    mac=SENDER,
    clock=1000,
    sig_mode=1,
    bandwidth=1,
    stbc=0,
    secondary=2,
    channel=11,
    first_word=0,
    length=None,
):
    values = ht40_values() if values is None else values
    length = length or len(values)
    commas, spaces = ",".join(map(str, values)), " ".join(map(str, values))
    frame = f"{sig_mode},0,{bandwidth},1,1,0,{stbc},0,1"
    rx = f"-57,11,{frame},-96,0,{channel},{secondary},{clock},0,44,0"
    end, console = f"{length},{first_word}", f"{number},2025-08-26 09:30:16.322,0,unknown,{mac}"
    encoded = base64.b64encode(np.array(values).astype(np.int8).tobytes()).decode()
    text = {
        "esp-csi": f'{number},{mac},{rx},{end},"[{commas}]"',
        "early": f"{number},{mac},{rx},{end},[ {spaces} ]",
        "c5": f'{number},{mac},-57,11,159,22,5,{channel},{clock},44,0,{end},"[{commas}]"',
        "console": f'{console},{rx},3,4,{end},"{values}"',
        "old console": f'{console},{rx},{end},"[{commas}]"',
        "base64": f"{console},{rx},3,4,{end},{encoded}",
        "tool": f"STA,{mac.upper()},{rx},0,14.54879,{length},[{spaces} ]",
    }[firmware]
    return f"CSI_DATA,{text}\r\n".encode()


def lines(count, firmware="esp-csi", *, first=0, **fields):
    """Give distinct packets, a hundredth of a second apart."""
    return [
        line(ht40_values(n), firmware, number=n, clock=5_000_000 + 10_000 * n, **fields)
        for n in range(first, first + count)
    ]
