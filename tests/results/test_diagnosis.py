import pytest

from harness.results.causes import Prompt, mentions_of, related_to, subject_of
from harness.results.diagnosis import diagnose
from tests.results.builders import OVERLOADED, graded, summary_of, trial, verdict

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
        ({"haiku": "F"}, {}, "unknown"),
        ({"haiku": "PF"}, "Assign each chore.", "weak_rule"),
        ({"haiku": "FF"}, "Assign each chore.", "unknown"),
    ],
)
def test_causes(models, prompt, cause):
    (group,) = diagnose(graded(models), prompt).groups
    assert group.cause == cause
    assert [mention.line for mention in group.mentions] == ([2] if prompt == RULE else [])
    assert "use scripted" not in group.advice


def test_a_trial_that_never_finished_is_not_blamed_for_the_calls_it_did_not_reach():
    missing = [verdict(pattern="missing_call", tool="remind")]
    looped = trial("F", verdicts=missing, reason="the model was in a loop")
    [group] = diagnose(summary_of([looped]), RULE).groups
    assert group.pattern == "stopped"
    assert group.advice.startswith("More steps will not end a loop")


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


@pytest.mark.parametrize(
    ("sentence", "pattern"),
    [
        ("remind called after create_task", "dropped_follow_up"),
        ("remind task_id comes from create_task id", "dropped_follow_up"),
        ("remind called before create_task", "missing_call"),
        ("in turn 2, calls in order: remind, create_task", "missing_call"),
        ("create_task id comes from remind id", "missing_call"),
    ],
)
def test_a_call_that_was_to_come_first_is_no_follow_up(sentence, pattern):
    missing = verdict(text=sentence, pattern="missing_call", tool="remind", call=None)
    groups = diagnose(summary_of([trial("F", verdicts=[missing, verdict()])]), RULE).groups
    assert groups[0].pattern == pattern


def test_a_wrong_state_is_a_group_only_where_no_call_accounts_for_it():
    state = verdict(pattern="state", tool=None, field="source.0.reward", call=None)
    trials = [trial("F", verdicts=[verdict(), state]), trial("F", case="c2", verdicts=[state])]
    _, group = diagnose(summary_of(trials), RULE).groups
    assert (group.pattern, group.cases, group.cause) == ("state", ["c2"], "unknown")


def test_each_group_quotes_the_prompts_that_failed():
    prompts = {"a": Prompt(RULE, "a.md", 4), "b": Prompt(RULE, "b.md"), "c": Prompt(RULE, "c.md")}
    (group,) = diagnose(graded({"a": "F", "b": "P", "c": "F"}), prompts).groups
    assert [(line.file, line.line) for line in group.mentions] == [("a.md", 6), ("c.md", 2)]


@pytest.mark.parametrize(
    ("subject", "lines"), [("remind_at", [2]), ("create_task", [3]), ("get_id", [])]
)
def test_a_rule_in_plain_words_is_related(subject, lines):
    prompt = Prompt("Create and get at the id.\nSet a reminder.\nTasks are short.")
    assert [mention.line for mention in related_to(prompt, subject)] == lines


def test_mentions_are_whole_names():
    prompt = "valid ideas\nuser_id\nthe ID.\n设置id字段"
    assert [mention.line for mention in mentions_of(Prompt(prompt), "id")] == [3, 4]
    assert subject_of("order", "items[0].sku") == "sku"
    assert subject_of("order", None) == "order"
