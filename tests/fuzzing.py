"""Seeded damage to structured data. `TRIVET_FUZZ_SECONDS=180 pytest -k fuzz` goes on for that long in each test."""

import copy
import itertools
import os
import random
import time

ODD_VALUES = [
    *(None, True, -1, 0, 1, 2**31, 10**18, -0.5, 1e308, float("nan"), float("inf")),
    *("", "x", "../up", "\x00\x1b[2J", "é" * 300, "<f8"),
    *([], [None], [[]], [1, "a"], [-1, -1], {}, {"": None}, {"a": {"b": []}}),
]


def generators(rounds):
    """One random generator for each round, whose seed is printed if the round fails."""
    end = time.monotonic() + float(os.environ.get("TRIVET_FUZZ_SECONDS", 0))
    for seed in itertools.takewhile(lambda seed: seed < rounds or time.monotonic() < end, itertools.count()):
        print("seed", seed)
        yield random.Random(seed)


def damaged(data, generator):
    """A copy of nested dicts and lists, with one entry removed or replaced."""
    data = copy.deepcopy(data)
    holder = data
    while True:
        key = generator.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (isinstance(holder[key], dict | list) and holder[key] and generator.random() < 0.8):
            break
        holder = holder[key]
    if generator.random() < 0.15:
        del holder[key]
    else:
        holder[key] = generator.choice(ODD_VALUES)
    return data


def garbled(data, generator):
    """The bytes with a few changed, or cut short."""
    if generator.random() < 0.2:
        return data[: generator.randrange(len(data))]
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        data[generator.randrange(len(data))] = generator.randrange(256)
    return bytes(data)
