import pytest

from harness.analysis.causes import mentions_of, subject_of
from harness.analysis.diagnosis import diagnose
from tests.analysis.builders import OVERLOADED, graded, summary_of, trial, verdict

SILENT = "Use create_task for chores."
RULE = "Be brief.\nSet the assignee id from the roster."


@pytest.mark.parametrize(
    ("models", "prompt", "cause"),
    [
        ({"haiku": "F", "sonnet": "F"}, SILENT, "missing_rule"),
        ({"haiku": "PF", "sonnet": "FP"}, RULE, "weak_rule"),
        ({"haiku": "FF", "sonnet": "FF"}, RULE, "ignored_rule"),
        ({"haiku": "F", "sonnet": "P"}, RULE, "small_model"),
        ({"haiku": "P", "sonnet": "F"}, RULE, "some_models"),
        ({"haiku": "F", "sonnet": "E"}, SILENT, "missing_rule"),
        ({"haiku": "F", "scripted:sonnet": "P"}, RULE, "some_models"),
        ({"haiku": "F"}, None, "unknown"),
    ],
)
def test_causes(models, prompt, cause):
    (group,) = diagnose(graded(models), prompt).groups
    assert group.cause == cause
    assert [mention.line for mention in group.mentions] == ([2] if prompt == RULE else [])
    assert "use scripted" not in group.advice


def test_groups_count_trials_and_list_ids():
    diagnosis = diagnose(graded({"haiku": "FF PP PF", "sonnet": "PP EE FP"}), RULE)
    (group,) = diagnosis.groups
    assert (group.count, group.by_model) == (4, {"haiku": 3, "sonnet": 1})
    assert group.ids == diagnosis.failing_ids == ["1", "3"]
    assert [(one.message, one.count) for one in diagnosis.error_groups] == [(OVERLOADED, 2)]


def test_a_call_that_never_came_is_one_mistake():
    missing = [verdict(pattern="missing_call", tool="remind", field=f) for f in (None, "time")]
    trials = [
        trial("F", case="a", verdicts=[verdict("pass"), *missing]),
        trial("F", case="b", verdicts=missing),
        trial("F", case="c", verdicts=[verdict("pass")], reason="the model refused"),
    ]
    groups = diagnose(summary_of(trials), RULE).groups
    assert [(group.pattern, group.count) for group in groups] == [
        ("dropped_follow_up", 1),
        ("missing_call", 1),
        ("stopped", 1),
    ]


def test_mentions_are_whole_names():
    prompt = "valid ideas\nuser_id\nthe ID.\n设置id字段"
    assert [mention.line for mention in mentions_of(prompt, "id")] == [3, 4]
    assert subject_of("order", "items[0].sku") == "sku"
    assert subject_of("order", None) == "order"
