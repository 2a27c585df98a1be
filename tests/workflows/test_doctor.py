from dataclasses import replace

import numpy as np
import pytest

from tests.policies.servers import served
from tests.workflows import tabletop as tabletop_suite
from tests.workflows.tabletop import SIGNATURE, Mover, Table
from trivet import Action, Adapter, Normalization, StateVector, UnifiedActionSpace
from trivet.catalog import registry
from trivet.cli import main
from trivet.contract.errors import PolicyConnectionError, UsageError
from trivet.policies.presets import PRESETS, Preset
from trivet.runs.execution.executors import InProcess
from trivet.workflows.doctor.examination import diagnose


@pytest.fixture(autouse=True)
def tabletop(monkeypatch):
    monkeypatch.setattr(registry, "SUITES", ("tests.workflows.tabletop",))


@pytest.mark.parametrize(
    ("faults", "name", "edit"),
    [
        (["inverted"], "gripper inverted", "gripper=GripperFormat.SIGNED,"),
        (["cut"], "gripper cut at 0", "gripper_threshold=0.0"),
        (["wxyz"], "state quaternions as w, x, y, z", "RotationFormat.QUATERNION_WXYZ"),
        (["vertical"], "images flipped vertically", "CameraOrientation.FLIPPED_VERTICAL"),
        (["horizontal"], "images flipped horizontally", "CameraOrientation.FLIPPED_HORIZONTAL"),
        (["rotated"], "images rotated by 180 degrees", "CameraOrientation.ROTATED_180"),
        (["wrist upside down"], "wrist flipped vertically", "CameraOrientation.FLIPPED_VERTICAL"),
        (["bgr"], "images in BGR", "ChannelOrder.BGR"),
        (["swapped"], "agentview_left and agentview_right swapped", 'source="agentview_right"'),
        (["base-first"], "base-first order of the action", "mode_position=2"),
        (["base-first state"], "base and arm exchanged in the state vector", 'parts=("base_pose", "ee_pose")'),
        (
            ["base-first", "base-first state"],
            "base-first order of the action, and the state reordered",
            "mode_position",
        ),
        (["metres"], "arm in metres and radians", "ActionScale(position=1.0, rotation=1.0)"),
    ],
)
def test_each_planted_fault_is_named_and_its_edit_cures_it(faults, name, edit):
    diagnosis = diagnose("tabletop", policy=Mover(faults), count=8)
    assert diagnosis.baseline.successes == 0
    assert f"Verdict: {name}." in diagnosis.text()
    assert any(line.startswith("+") and edit in line for line in diagnosis.text().splitlines())
    assert diagnose("tabletop", policy=Mover(faults), signature=diagnosis.cure.signature, seed=1, count=3).healthy


def test_a_correct_policy_is_accused_of_nothing():
    diagnosis = diagnose("tabletop", policy=Mover())
    assert (diagnosis.cure, diagnosis.symptoms, diagnosis.trials) == (None, [], [])
    assert diagnosis.ignored_inputs == ["instruction"]
    assert "nothing to change" in diagnosis.text()


@pytest.mark.parametrize("seed", range(4))
def test_luck_does_not_convict_a_correct_but_unreliable_policy(seed):
    policy = Mover(skill=0.4, noise=0.002)
    policy.unseeded = np.random.default_rng(seed)
    diagnosis = diagnose("tabletop", policy=policy, seed=seed, budget=120)
    assert any(each.screening.successes for each in diagnosis.trials), "some change should have had luck"
    assert diagnosis.cure is None
    assert "inconclusive" in diagnosis.text()
    assert "Could not tell which inputs are read" in diagnosis.text()


def test_two_faults_that_no_single_change_helps_are_inconclusive():
    diagnosis = diagnose("tabletop", policy=Mover(["bgr", "rotated"]), count=4, budget=80)
    assert diagnosis.cure is None
    assert "inconclusive" in diagnosis.text()


def test_too_few_episodes_are_inconclusive_and_say_what_led():
    text = diagnose("tabletop", policy=Mover(["inverted"]), count=2, budget=45).text()
    assert "inconclusive" in text
    assert "The best was 'gripper inverted'" in text


@pytest.mark.parametrize(
    ("fault", "symptom"), [("metres", "look like metres"), ("metres", "tiny"), ("cut", "between 0 and 0.5")]
)
def test_symptoms_in_the_actions_are_reported(fault, symptom):
    assert symptom in " ".join(diagnose("tabletop", policy=Mover([fault]), count=1).symptoms)


def test_small_motion_that_succeeds_is_not_put_down_to_units(monkeypatch):
    step = Table.step
    monkeypatch.setattr(
        Table, "step", lambda self, action: step(self, Action(action.values * ([20] * 3 + [2] * 3 + [1] * 6)))
    )
    diagnosis = diagnose("tabletop", policy=Mover(["metres"]), count=2)
    assert diagnosis.healthy
    assert "metres" not in " ".join(diagnosis.symptoms)


def test_a_blind_and_saturated_policy_is_reported_as_such():
    diagnosis = diagnose("tabletop", policy=lambda observation: np.full(12, 3.0), count=1)
    assert "saturated" in " ".join(diagnosis.symptoms)
    assert len(diagnosis.ignored_inputs) == 6


def test_a_policy_without_a_signature_is_given_one_to_paste():
    diagnosis = diagnose("tabletop", policy=Mover(["inverted"], declared=False))
    assert 'state["base_pose"]' in diagnosis.ignored_inputs
    assert 'state["ee_pose"]' not in diagnosis.ignored_inputs
    text, pasted = diagnosis.text(), {}
    exec(text[text.index("from trivet import") :], pasted)
    assert diagnose("tabletop", policy=Mover(["inverted"]), signature=pasted["POLICY_SIGNATURE"], count=2).healthy


def test_changes_reach_inside_padding_normalisation_and_chunks():
    class Padded(Mover):
        def predict(self, observation):
            return np.tile(np.pad(super().predict(observation) / 10, (0, 4)), (2, 1))

    signature = SIGNATURE.replace(
        action_space=UnifiedActionSpace(width=16, payload=SIGNATURE.action_space),
        action_normalization=Normalization(mean=[0] * 12, std=[10] * 12),
        chunk_size=2,
    )
    assert diagnose("tabletop", policy=Padded(["cut"]), signature=signature).cure.name == "gripper cut at 0"


def test_a_policy_with_its_own_adapter_is_examined_too():
    class Unchanged(Adapter):
        pass

    diagnosis = diagnose("tabletop", policy=Mover(["bgr"]), signature=SIGNATURE.replace(adapters=[Unchanged]))
    assert diagnosis.cure.name == "images in BGR"


def test_an_exception_counts_against_a_change_but_is_the_users_own_as_declared():
    class Particular(Mover):
        def predict(self, observation):
            assert observation.state["base_pose"][6] == 1
            return super().predict(observation)

    assert diagnose("tabletop", policy=Particular(["inverted"])).cure.name == "gripper inverted"
    with pytest.raises(ZeroDivisionError):
        diagnose("tabletop", policy=lambda observation: 1 / 0)


def test_a_lost_connection_is_retried_and_never_counted_as_a_failure():
    class Flaky(Mover):
        calls = 0

        def predict(self, observation):
            self.calls += 1
            if self.calls % 100 == 0:
                raise PolicyConnectionError("The server went away.")
            return super().predict(observation)

    assert diagnose("tabletop", policy=Flaky()).healthy
    with pytest.raises(PolicyConnectionError):
        diagnose("tabletop", policy=Flaky(), retries=0)


@pytest.mark.parametrize(
    ("slip", "name"),
    [({"delta": False}, "arm as deltas in controller units"), ({"frame": "world"}, "action in the base frame")],
)
def test_a_field_that_was_left_at_its_default_is_named(slip, name, monkeypatch):
    monkeypatch.setattr(Table, "heading", (0, 0, 1, 0))
    hand, *body = SIGNATURE.action_space.groups
    declared = SIGNATURE.replace(action_space=SIGNATURE.action_space.replace(groups=[hand.replace(**slip), *body]))
    assert diagnose("tabletop", policy=Mover(), signature=declared, count=8).cure.name == name


def test_a_preset_cannot_be_edited_so_the_whole_signature_is_given(monkeypatch):
    monkeypatch.setitem(PRESETS, "mover", Preset("openpi", SIGNATURE))
    text = diagnose("tabletop", policy=Mover(["bgr"]), signature="mover", sim="builtin", count=8).text()
    assert "--signature path/file.py:POLICY_SIGNATURE" in text
    assert "ChannelOrder.BGR" in text[text.index("from trivet import") :]


def test_a_rare_failure_starts_no_search():
    class Slips(Mover):
        episodes = 0

        def reset(self, seed):
            self.episodes += 1
            self.tries = self.episodes != 1

    diagnosis = diagnose("tabletop", policy=Slips())
    assert "nothing to change. 11 of 12" in diagnosis.text()
    assert not diagnosis.trials


def test_the_episodes_go_to_the_change_that_gains_and_it_stops_early():
    diagnosis = diagnose("tabletop", policy=Mover(["bgr"]))
    cure, *others = diagnosis.trials
    assert len(cure.confirmation.progress) == 8
    assert max(len(each.screening.progress) for each in others) < len(cure.screening.progress)
    assert diagnosis.spent < 100 < diagnosis.budget == 300


@pytest.mark.parametrize("budget", [12, 15, 30, 67])
def test_the_policy_plays_no_more_episodes_than_the_budget(budget):
    class Counting(Mover):
        episodes = 0

        def reset(self, seed):
            self.episodes += 1
            super().reset(seed)

    diagnosis = diagnose("tabletop", policy=(policy := Counting(skill=0.4)), budget=budget)
    assert policy.episodes == diagnosis.spent == budget
    assert ("The budget left no episode" in diagnosis.text()) == (budget == 12)


def test_a_budget_below_the_first_episodes_is_refused():
    with pytest.raises(UsageError, match="--budget 11 does not cover the 12 episodes"):
        diagnose("tabletop", policy=Mover(), budget=11)


def test_a_change_that_only_brings_the_hand_nearer_is_pointed_out(monkeypatch):
    evidence = Table.evidence
    monkeypatch.setattr(
        Table,
        "evidence",
        lambda table: replace(evidence(table), progress=0.0, nearest_m=float(np.linalg.norm(table.hand - table.block))),
    )

    class NeverGrips(Mover):
        def predict(self, observation):
            return np.where(np.arange(12) == 6, -1.0, super().predict(observation))

    text = diagnose("tabletop", policy=NeverGrips(["bgr"]), count=4).text()
    assert "Verdict: inconclusive" in text
    assert "The best was 'images in BGR'" in text
    assert " 0 cm" in text


HAND, BASE = [0.3, 0, 0, 0, 0, 0, 1, 0.04, -0.04], [1, 2, 0.7, 0, 0, 0, 1]


@pytest.mark.parametrize("field", ["statistics", "normalization"])
@pytest.mark.parametrize(
    ("trained_on", "change"),
    [
        (HAND + BASE, None),
        (BASE + HAND, "base and arm exchanged in the state vector"),
        ([0.3, 0, 0, 1, 0, 0, 0, 0.04, -0.04, 1, 2, 0.7, 1, 0, 0, 0], "state quaternions as w, x, y, z"),
    ],
)
def test_the_states_training_statistics_point_at_a_change_and_it_is_tried_first(field, trained_on, change):
    # Neither clipping, nor values that never varied, nor padding may hide the misfit.
    statistics = Normalization(mean=[*trained_on, 0, 0], std=[0.1] * 3 + [0] * 15, clip=True)
    vector = StateVector(parts=("ee_pose", "base_pose"), width=18, **{field: statistics})
    signature = SIGNATURE.replace(state_vectors=[vector], cameras=())
    diagnosis = diagnose("tabletop", policy=lambda observation: np.zeros(12), signature=signature, count=1, budget=2)
    observed = " ".join(diagnosis.symptoms)
    assert ("far from its training statistics" in observed) == ("statistics better" in observed) == bool(change)
    if change:
        (tried,) = diagnosis.trials
        assert f"{change!r}." in observed
        assert repr(tried.change.name) in observed


@pytest.mark.parametrize(("layout", "shape"), [("hwc", (16, 16, 3)), ("chw", (2, 3, 16, 16))])
def test_an_images_statistics_point_at_its_channel_order(layout, shape, monkeypatch):
    observe = Table.observe
    orange = np.full((16, 16, 3), (204, 102, 0), np.uint8)
    monkeypatch.setattr(Table, "observe", lambda *given: replace(observe(*given), sensors={"wrist": orange}))
    colours = Normalization(mean=(0, 0.4, 0.8), std=(0.2,) * 3)
    camera = SIGNATURE.cameras[2].replace(shape=shape, layout=layout, dtype="float32", normalization=colours)
    signature = SIGNATURE.replace(cameras=[camera])
    diagnosis = diagnose("tabletop", policy=lambda observation: np.zeros(12), signature=signature, count=1, budget=2)
    assert "better with 'images in BGR'" in " ".join(diagnosis.symptoms)


def test_each_task_plays_in_the_test_and_the_order_of_finishing_changes_nothing(monkeypatch):
    (benchmark,) = tabletop_suite.BENCHMARKS
    tasks = tuple(benchmark.tasks[0].replace(name=name) for name in ("One", "Two", "Three"))
    monkeypatch.setattr(tabletop_suite, "BENCHMARKS", (replace(benchmark, name="three", tasks=tasks),))
    in_order = diagnose("three", policy=Mover(["inverted"]))
    assert len(in_order.trials[0].confirmation.progress) == 12

    submit = InProcess.submit
    monkeypatch.setattr(InProcess, "slots", 8)
    monkeypatch.setattr(InProcess, "submit", lambda self, job: (submit(self, job), self._waiting.reverse()))
    assert diagnose("three", policy=Mover(["inverted"])).text() == in_order.text()


def test_a_chunk_without_a_signature_is_rendered_for_once(monkeypatch):
    observe, asked = Table.observe, []
    monkeypatch.setattr(Table, "observe", lambda table, cameras: asked.append(cameras) or observe(table, cameras))
    diagnose("tabletop", policy=lambda observation: np.zeros((8, 12)), count=1)
    assert sum(map(bool, asked)) * 8 == len(asked)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--policy", "tests.workflows.tabletop:Mover", "--policy-arg", 'faults=["bgr"]'], "Verdict: images in BGR."),
        (["--policy", "zero", "--workers", "1", "--videos", "all"], "inconclusive"),
        (
            ["--policy", "tests.workflows.tabletop:Mover", "--policy-arg", "skill=0", "--budget", "20"],
            "a budget of 20.",
        ),
    ],
)
def test_the_command(options, expected, capsys):
    with pytest.raises(SystemExit) as ended:
        main(["doctor", "tabletop", *options])
    printed = capsys.readouterr()
    assert ended.value.code == 0
    assert expected in printed.out
    assert "in the builtin simulator" in printed.out
    assert ("--videos" in printed.err) == ("--videos" in options)


def test_workers_reach_the_same_diagnosis_of_a_served_policy(toy):
    from tests.toy.policies import Seeing

    class UpsideDown(Seeing):
        def predict(self, observation):
            return super().predict(replace(observation, sensors={"top": observation.sensors["top"][::-1]}))

    options = {"tasks": "Carry", "count": 8}
    with served(UpsideDown) as address:
        shared_out = diagnose("toy", policy=address, workers=2, **options)
    assert shared_out.cure.name == "images flipped vertically"
    assert replace(shared_out, headline="") == replace(diagnose("toy", policy=UpsideDown(), **options), headline="")


def test_a_batch_reaches_the_same_diagnosis_though_the_policy_breaks_on_some_changes(toy):
    from tests.toy.batched import Rows

    class UpsideDown(Rows):
        def row(self, observation):
            image = observation.sensors["top"]
            if observation.instruction == observation.task:
                raise KeyError("an unknown instruction")
            return super().row(replace(observation, sensors={"top": image[::-1]}))

    options = {"policy": UpsideDown(), "tasks": "Carry", "count": 8}
    batched = diagnose("toy", batch=8, workers=1, **options)
    assert batched.cure.name == "images flipped vertically"
    assert batched == diagnose("toy", **options)
