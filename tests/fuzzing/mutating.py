"""Changes to an input that libFuzzer would seldom think of."""

import random
import re

import atheris

STRETCHED_BYTES = 60_000
TOKENS = [
    *("\0", "\\u0000", "\\ud800", "NaN", "Infinity", "1e999", "1e-320", "-1", "0", "9" * 30),
    *("0001-01-01", "9999-12-31", "T23:59:59-23:59", "²", "٣", "İ", "ß", "\u2028", "\u0301\u0316"),
    *("null", "true", "[]", "{}", '""', "%", "../", "1e308", "-1e29", "9" * 400, "\\n"),
]
VALUE = re.compile(rb'"[^"\n]*+"(?!:)|-?\d[\d.e+-]*|\[[^][{}]*\]|\{[^{}]*\}|true|false|null')


def mutated(valid, data, most_bytes, seed):
    """libFuzzer's own inputs are soon nearly all broken. So this often starts from a `valid` one,
    and replaces one whole value, which leaves JSON, XML or a table well formed."""
    rng = random.Random(seed)
    data = rng.choice(valid) if rng.random() < 0.5 else data
    if rng.random() < 0.5 or not (values := list(VALUE.finditer(data))):
        return atheris.Mutate(data, most_bytes)
    old, token = rng.choice(values), rng.choice(TOKENS).encode()
    new = rng.choice([token, b'"%b"' % token, b"[%b]" % old[0], rng.choice(values)[0]])
    return (data[: old.start()] + new + data[old.end() :])[:most_bytes]


def stretched(data):
    """A few bytes repeated, which shows work that grows faster than the input."""
    rng = random.Random(data)
    start = rng.randrange(len(data))
    piece = data[start : start + rng.choice((1, 1, 2, 4, 16, 64))]
    return data[:start] + piece * (STRETCHED_BYTES // len(piece)) + data[start:]
