import io
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import binary, lists, sampled_from

from tests.fuzzing import garbled, generators
from trivet.processes import framing

ARRAYS = arrays(sampled_from(["f4", "f8", "i4", "u1", "?"]), array_shapes(min_side=0))


def sent(message):
    stream = io.BytesIO()
    framing.send(stream, message)
    return stream.getvalue()


def received(data):
    return framing.receive(io.BytesIO(data))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(lists(ARRAYS, max_size=4), binary())
def test_arrays_and_bytes_arrive_bit_for_bit_whatever_their_strides(given_arrays, data):
    given_arrays = [array.T[::-1] for array in given_arrays]
    message = [{"nested": array, "count": np.int64(3), "file": data} for array in given_arrays]
    for before, after in zip(given_arrays, received(sent(message)), strict=True):
        array = after.pop("nested")
        assert (array.dtype, array.shape, array.tobytes()) == (before.dtype, before.shape, before.tobytes())
        assert after == {"count": 3, "file": data}


@pytest.mark.parametrize("value", [np.array([{}]), {1, 2}, print])
def test_nothing_is_sent_of_a_message_that_holds_anything_else(value):
    stream = io.BytesIO()
    with pytest.raises(TypeError, match="cannot be sent"):
        framing.send(stream, [b"data", value])
    assert stream.getvalue() == b""


def test_half_a_message_is_the_end_of_the_stream():
    with pytest.raises(EOFError):
        received(sent([1, 2, 3])[:-2])


def test_text_in_place_of_a_message_is_passed_on():
    with pytest.raises(framing.LastWordsError, match=r"^Fatal Python error: Aborted$"):
        received(b"Fatal Python error: Aborted")


@pytest.mark.parametrize(
    "text",
    [
        b"\xff{",
        b"[" * 50_000,
        b'{"__array__": 1}',
        b'{"__bytes__": "all"}',
        b'{"__array__": ["O", [1], 8]}',
        b'{"__array__": ["f8", [1], 1000000000000]}',
        b'{"__array__": ["f8", [-1], -8]}',
    ],
    ids=lambda text: str(text[:40]),
)
def test_what_is_not_a_message_is_refused(text):
    with pytest.raises(framing.GarbledMessageError):
        received(len(text).to_bytes(5) + text)


@pytest.mark.filterwarnings("ignore")
def test_a_fuzzed_message_raises_only_what_its_readers_catch():
    message = sent({"image": np.ones((2, 3), np.uint8), "file": b"PK"})
    for generator in generators(500):
        with suppress(EOFError, framing.GarbledMessageError):
            assert isinstance(received(garbled(message, generator)), dict)
