"""Each protocol's arrays against its makers' library or published bytes, and against damage."""

import io
from contextlib import suppress

import msgpack
import msgpack_numpy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as strategies
from vla_eval.protocol.messages import Message, MessageType, pack_message, unpack_message

from trivet.policies import messages
from trivet.policies.clients import gr00t_codec, openpi, vla_eval
from trivet.policies.clients.gr00t_codec import Dialect
from trivet.policies.wire import DECODING_ERRORS

quickly = settings(max_examples=40, derandomize=True, deadline=None, database=None)
arrays = strategies.arrays(
    strategies.integer_dtypes() | strategies.floating_dtypes() | strategies.boolean_dtypes(),
    strategies.array_shapes(min_dims=1, min_side=0, max_side=3),
).map(np.transpose)


def encode_actions(actions):
    return b"".join(messages.encode("actions", actions=actions))


def decode_actions(message):
    try:
        return messages.read(io.BytesIO(message))["actions"]
    except EOFError:  # To a link, a lost connection.
        raise ValueError from None


def assert_same(received, sent):
    np.testing.assert_array_equal(received, sent, strict=True)


@quickly
@given(arrays)
def test_arrays_survive_each_protocol(array):
    assert_same(decode_actions(encode_actions(array)), array)
    assert_same(openpi.decode(openpi.encode(array)), array)
    assert_same(gr00t_codec.decode(gr00t_codec.encode(array, Dialect.N1_6)), array)

    assert_same(msgpack_numpy.unpackb(gr00t_codec.encode(array, Dialect.N1_7)), array)
    assert_same(gr00t_codec.decode(msgpack_numpy.packb(array.copy(order="C"))), array)

    assert_same(unpack_message(vla_eval.encode("observation", {"x": array}, 1)).payload["x"], array)
    assert_same(vla_eval.decode(pack_message(Message(MessageType.ACTION, {"x": array})))["payload"]["x"], array)


def test_openpis_published_bytes():
    published = bytes.fromhex(
        "84c40b5f5f6e6461727261795f5fc3c40464617461c4020102c4056474797065a37c7531c40573686170659102"
    )
    assert openpi.encode(np.uint8([1, 2])) == published
    assert_same(openpi.decode(published), np.uint8([1, 2]))


def test_a_list_of_numpy_scalars_keeps_its_type():
    received = decode_actions(encode_actions([np.float32(0.1), np.float32(2)]))
    assert_same(np.array(received), np.float32([0.1, 2]))


def test_pickled_arrays_are_refused():
    objects, file = np.array([{}]), io.BytesIO()
    np.save(file, objects, allow_pickle=True)
    for message in msgpack_numpy.packb(objects), msgpack.packb({"__ndarray_class__": True, "as_npy": file.getvalue()}):
        with pytest.raises(ValueError, match="not of plain numbers"):
            gr00t_codec.decode(message)


SAMPLE = {"actions": np.ones((2, 3), np.float32)}


@pytest.mark.parametrize(
    ("decode", "message"),
    [
        (decode_actions, encode_actions(**SAMPLE)),
        (openpi.decode, openpi.encode(SAMPLE)),
        (vla_eval.decode, vla_eval.encode("action", SAMPLE, 1)),
        (gr00t_codec.decode, gr00t_codec.encode(SAMPLE, Dialect.N1_6)),
        (gr00t_codec.decode, gr00t_codec.encode(SAMPLE, Dialect.N1_7)),
    ],
    ids=["trivet", "openpi", "vla-eval", "npy", "msgpack-numpy"],
)
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_message_raises_only_what_the_clients_catch(decode, message):
    for length in range(len(message)):
        with pytest.raises(DECODING_ERRORS):
            decode(message[:length])
    for place in range(len(message)):
        for byte in b"\x00\x7f\x90\xa0\xc0\xc1\xdf\xff(),'O9":
            with suppress(*DECODING_ERRORS):
                decode(message[:place] + bytes([byte]) + message[place + 1 :])
