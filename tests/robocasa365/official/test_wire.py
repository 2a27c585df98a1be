import socket

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays
from hypothesis.strategies import lists, sampled_from

from trivet.robocasa365.official.child import wire

ARRAYS = arrays(sampled_from(["f4", "f8", "i4", "u1", "?"]), array_shapes(min_side=0))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(lists(ARRAYS, max_size=4))
def test_arrays_arrive_bit_for_bit_whatever_their_strides(sent):
    sent = [array.T[::-1] for array in sent]
    ours, theirs = socket.socketpair()
    with ours, theirs:
        wire.send(ours, [{"nested": array, "count": np.int64(3)} for array in sent])
        for before, after in zip(sent, wire.receive(theirs), strict=True):
            array = after.pop("nested")
            assert (array.dtype, array.shape, array.tobytes()) == (before.dtype, before.shape, before.tobytes())
            assert after == {"count": 3}


def test_half_a_message_is_the_end_of_the_stream():
    ours, theirs = socket.socketpair()
    with theirs:
        with ours:
            ours.sendall(b"\0\0\0\x09[1,")
        with pytest.raises(EOFError):
            wire.receive(theirs)


@pytest.mark.parametrize(
    "text",
    [
        b"\xff{",
        b"[" * 50_000,
        b'{"__array__": 1}',
        b'{"__array__": ["O", [1], 8]}',
        b'{"__array__": ["f8", [1], 1000000000000]}',
        b'{"__array__": ["f8", [-1], -8]}',
    ],
    ids=lambda text: str(text[:40]),
)
def test_what_is_not_a_message_is_refused_at_once(text):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.settimeout(5)
        ours.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**17)
        ours.sendall(len(text).to_bytes(4) + text)
        with pytest.raises(wire.GarbledMessageError):
            wire.receive(theirs)
