import pytest

from trivet.contract.environment import Event, EventKind, Outcome, Stage, StageKind, Verdict
from trivet.runs.rollout.episode import TIMEOUT
from trivet.tasks.reasons import failure_reason

CARRY = ("reached", "grasped", "lifted", "placed", "released")


def events(story):
    """A word is a stage, or in capitals another kind of event. Commas part the steps."""
    return [
        Event(step=step, kind=EventKind[word] if word.isupper() else EventKind.STAGE, subject=word)
        for step, words in enumerate(story.split(","), start=1)
        for word in words.split()
    ]


@pytest.mark.parametrize(
    ("story", "stages", "reason"),
    [
        ("", CARRY, "never_reached"),
        ("COLLISION", CARRY, "collision"),
        ("WRONG_OBJECT", CARRY, "wrong_object"),
        ("reached", CARRY, "missed_grasp"),
        ("reached, COLLISION, MISSED_GRASP", CARRY, "missed_grasp"),
        ("reached, GRASPED grasped, lifted, DROPPED", CARRY, "dropped"),
        ("reached, GRASPED grasped, lifted, DROPPED, MISSED_GRASP", CARRY, "dropped"),
        ("reached, GRASPED grasped, lifted, RELEASED", CARRY, "misplaced"),
        ("reached, GRASPED grasped, lifted, placed, RELEASED released", CARRY, "misplaced"),
        ("reached, GRASPED grasped, lifted", CARRY, "timeout"),
        ("COLLISION, reached, MISSED_GRASP, GRASPED grasped, lifted, DROPPED, GRASPED", CARRY, "timeout"),
        ("reached, GRASPED grasped, lifted, placed, RELEASED released", (*CARRY, "door_closed"), "step_undone"),
        ("reached, GRASPED grasped_mug, RELEASED", ("reached", "grasped_mug", "placed_mug"), "misplaced"),
        ("opened_drawer, reached", ("opened_drawer", *CARRY), "missed_grasp"),
        ("opened_drawer", ("opened_drawer", "grasped"), "step_undone"),
        ("reached", ("reached", "pressed"), "step_undone"),
        ("", (), "timeout"),
    ],
)
def test_the_reason_follows_what_was_measured(story, stages, reason):
    assert failure_reason(TIMEOUT, events(story), [*map(Stage.of, stages)]) == reason


def test_a_success_has_no_reason_and_a_named_cause_is_kept():
    dropped = events("reached, GRASPED grasped, DROPPED")
    assert failure_reason(Verdict(outcome=Outcome.SUCCESS), dropped, [*map(Stage.of, CARRY)]) is None
    assert (
        failure_reason(Verdict(outcome=Outcome.POLICY_FAILURE, reason="tracking"), dropped, [*map(Stage.of, CARRY)])
        == "tracking"
    )
    assert (
        failure_reason(Verdict(outcome=Outcome.POLICY_FAILURE, reason="incomplete"), dropped, [*map(Stage.of, CARRY)])
        == "dropped"
    )
    assert (
        failure_reason(Verdict(outcome=Outcome.SIMULATOR_FAILURE), dropped, [*map(Stage.of, CARRY)])
        == "simulator_failure"
    )


@pytest.mark.parametrize(("kind", "reason"), [(StageKind.PLACE, "misplaced"), (StageKind.OTHER, "step_undone")])
def test_a_stages_kind_decides_and_not_its_name(kind, reason):
    stages = [Stage(name="taken", kind=StageKind.GRASP), Stage(name="placed_nowhere", kind=kind)]
    assert failure_reason(TIMEOUT, events("GRASPED taken, RELEASED"), stages) == reason
