"""Whatever form a model gives its actions in, the episode is that of the plain array."""

import numpy as np
import pytest

from tests import needs
from tests.adapters.support import FALLOW, Scripted, driving, fallow_observation, only, signature
from tests.fuzzing import damaged, generators
from tests.policies.servers import connected, played, served
from tests.policies.test_driver import MOBILE, play
from trivet import Action
from trivet.catalog.registry import find_benchmark
from trivet.contract.errors import InvalidActionError, PolicyOutputError
from trivet.policies.errors import PolicyMemoryError
from trivet.policies.loading import wrap_policy

pytestmark = pytest.mark.usefixtures("toy")


class Bfloat16Array:
    """As JAX's: left to itself, NumPy makes of it an array of a type that is not among its own numbers."""

    dtype = "bfloat16"

    def __init__(self, values):
        self._values = values

    def __array__(self, dtype=None, copy=None):
        return self._values.astype(dtype) if dtype else np.zeros(self._values.shape, "V2")


class GpuTensor:
    """As torch's, with a gradient: it must be detached, and then copied to the host."""

    def __init__(self, values, *, detached=False):
        self._values, self._detached = values, detached

    def detach(self):
        return GpuTensor(self._values, detached=True)

    def cpu(self):
        return self._values if self._detached else self

    def __array__(self, dtype=None, copy=None):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")


def tensor(values, dtype):
    import torch

    return torch.tensor(values, dtype=getattr(torch, dtype), requires_grad=True) * 1


FORMS = {
    "batch axis": lambda chunk: chunk[None],
    "float16": lambda chunk: chunk.astype(np.float16),
    "bfloat16 array": Bfloat16Array,
    "gpu": GpuTensor,
    "rows": lambda chunk: tuple(map(GpuTensor, chunk)),
    "action": lambda chunk: {"action": chunk, "unsendable": object()},
    "actions": lambda chunk: {"actions": Bfloat16Array(chunk[None]), "policy_timing": {"infer_ms": 3.0}},
    "Action": lambda chunk: Action(GpuTensor(chunk)),
    "from_array": lambda chunk: Action.from_array(GpuTensor(chunk)),
    "torch gradient": lambda chunk: tensor(chunk, "float32"),
    "torch bfloat16": lambda chunk: {"action": tensor(chunk[None], "bfloat16")},
}
EVERY_FORM = [pytest.param(name, marks=[needs.TORCH] * name.startswith("torch")) for name in FORMS]


def chunk_for(observation):
    """In 64ths, which every type holds exactly."""
    waves = np.sin(40 * observation.state["ee_pose"][:3].sum() + np.arange(14).reshape(2, 7))
    return np.round(32 * waves) / 64


class Model:
    def __init__(self, form, stacks=False):
        self.form, self.stacks = form, stacks

    def predict(self, observation):
        return self.form(chunk_for(observation))

    def predict_batch(self, observations):
        chunks = np.array([chunk_for(each) for each in observations])
        return self.form(chunks) if self.stacks else [self.form(chunk) for chunk in chunks]


def final_hash(policy):
    result = played("toy", policy, max_steps=6)
    assert len(result.actions) == 6
    return result.evidence.final_hash


@pytest.mark.parametrize("name", EVERY_FORM)
def test_each_form_gives_the_plain_arrays_episode_in_process_served_and_in_a_batch(name):
    declared = find_benchmark("toy").contract.signature.replace(chunk_size=2, execution_steps=2)

    def hashes(policy):
        for signature_or_none in (None, declared):
            policy.signature = signature_or_none
            yield final_hash(policy)

    (plain,) = set(hashes(wrap_policy(Model(np.array), None)))
    assert set(hashes(wrap_policy(Model(FORMS[name]), None))) == {plain}
    is_one_result = name in ("Action", "from_array", "batch axis", "actions", "torch bfloat16")
    for batch in (1, 2):
        model = Model(FORMS[name], stacks=not is_one_result)
        with served(model, batch=batch) as address, connected(address) as policy:
            assert set(hashes(policy)) == {plain}


def test_the_hash_tells_other_actions_apart():
    assert final_hash(wrap_policy(Model(np.negative), None)) != final_hash(wrap_policy(Model(np.array), None))


@pytest.mark.parametrize("batch", [{"values": np.zeros(12)}, np.float32(1), np.array(1.0)])
def test_a_batch_that_is_no_sequence_of_results_is_refused(batch):
    refusal = pytest.raises(PolicyOutputError, match="one result for each of its 2 observations")
    with served(Model(lambda chunks: batch, stacks=True), batch=2) as address, connected(address) as policy, refusal:
        final_hash(policy)


@pytest.mark.parametrize("declared", [None, FALLOW.signature.replace(cameras=())])
@pytest.mark.parametrize("wrap", [lambda own: own, lambda own: {"action": own}, lambda own: {"actions": [own]}])
def test_fallows_dicts_may_hold_tensors_and_lie_in_a_dict(wrap, declared):
    values = np.array([-1.25, 1.5, 1.25, 1, 0, 0, 0])
    reply = wrap({"kind": np.str_("ee_pose"), "values": GpuTensor(values), "gripper_open": Bfloat16Array(np.ones(1))})
    action = driving(Scripted(declared, reply), FALLOW).act(only(fallow_observation(np.random.default_rng(0))))
    assert action.values.tolist() == [*values, 1]


def test_a_memory_is_found_behind_any_form_and_a_counter_beside_the_action_is_not_one():
    class Counting:
        def __init__(self, gain):
            self.gain, self.queries = gain, 0

        def predict(self, observation):
            self.queries += 1
            return {"actions": Bfloat16Array(np.full((1, 1, 7), self.gain * self.queries)), "queries": self.queries}

    counter, memory = (wrap_policy(Counting(gain), None) for gain in (0, 1 / 64))
    assert final_hash(counter) == final_hash(counter)
    final_hash(memory)
    with pytest.raises(PolicyMemoryError, match=r"depend on what earlier episodes left in `.*queries`"):
        final_hash(memory)


def endless():
    rows = []
    rows.append(rows)
    return rows


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ({"action": np.zeros(12), "actions": np.ones((4, 12))}, "both 'action' and 'actions'"),
        ({"logits": np.zeros(12)}, r"neither 'action' nor 'actions', only \['logits'\]"),
        (GpuTensor(GpuTensor(None)), "a GpuTensor that NumPy cannot read"),
        (endless(), "over 16 deep"),
    ],
)
def test_an_output_that_names_no_actions_is_refused(reply, problem):
    with pytest.raises(PolicyOutputError, match=problem):
        play(driving(Scripted(None, reply)), 1)


def test_fuzzed_outputs_run_or_are_refused():
    for generator in generators(200):
        reply = damaged({"actions": [[[0.5] * 12] * 2], "timing": {"ms": 1}}, generator)
        try:
            action = driving(Scripted(signature(chunk_size=2), reply)).act(only(MOBILE))
        except (PolicyOutputError, InvalidActionError):
            continue
        assert action.values.shape == (12,)
        assert np.isfinite(action.values).all()
