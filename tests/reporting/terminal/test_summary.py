import io

import pytest
from rich.cells import cell_len

from harness.core.results import ModelIdentity
from harness.reporting import wording
from harness.reporting.terminal.page import make_console
from harness.reporting.terminal.summary import print_summary
from harness.results import phrases
from harness.results.summary import summarize
from tests.results.builders import EVIDENCE, OVERLOADED, graded, summary_of, trial, verdict

LONG_LABELS = ["claude-code:haiku", "claude-code:sonnet", "claude-code:opus"]


def printed(summary, width=80, encoding="utf-8", **options):
    console = make_console()
    console.file, console.width = io.TextIOWrapper(io.BytesIO(), encoding), width
    print_summary(summary, console, **options)
    return console.file.buffer.getvalue().decode()


def row(text, start):
    return " ".join(next(line for line in text.splitlines() if line.startswith(start)).split())


def test_the_table():
    summary = graded(
        {"haiku": "PP PF FF", "sonnet": "PP PE -"},
        costs={"haiku": 0.01},
        columns={"haiku": ModelIdentity(id="an-id"), "sonnet": ModelIdentity(scripted=True)},
        report_k=[2],
    )
    text = printed(summary, run="my runs/iteration-1")
    assert row(text, "Case") == "Case haiku sonnet (scripted)"
    assert row(text, "2 c2") == "2 c2 ~ flaky 1/2 ! 1/1 (1 error)"
    assert row(text, "3 c3") == "3 c3 ✗ fail 0/2 – not run"
    assert row(text, "Passed") == "Passed 3/6 3/3 (1 error)"
    assert row(text, "pass^2") == "pass^2 33.3% –"
    assert row(text, "Cost") == "Cost $0.0600 –"
    assert "haiku is an-id" in text
    assert "no pass@2" in text
    assert "harness show 'my runs/iteration-1'" in text


def test_what_repeats_is_told_once_with_errors_apart():
    text = printed(graded({"haiku": "FFF EEE", "sonnet": "PFF EEE"}))
    failures, errors = text.split("\nErrors")
    assert (failures.count(EVIDENCE), failures.count(OVERLOADED)) == (1, 0)
    assert (errors.count(EVIDENCE), errors.count(OVERLOADED)) == (0, 1)
    assert "haiku (3 of 3), sonnet (2 of 3)" in failures
    assert "6 trials of haiku and sonnet" in errors


def test_cases_that_fail_alike_share_an_entry():
    text = printed(graded({"haiku": "F F F", "sonnet": "P F P"}))
    assert text.count(EVIDENCE) == 2
    assert "1 c1 and 3 c3" in text


def test_reasons_notes_and_problems_are_all_shown():
    unchecked = verdict("error", text="python: tidy", evidence="the grader crashed")
    trials = [
        trial("F", verdicts=[unchecked], reason="the model refused"),
        trial("P", case="c2", notes=["a planted fault never fired"]),
    ]
    text = printed(summary_of(trials, notes=["names were not checked"], problems=["a typo"]))
    for words in ("refused", "grader crashed", "never fired", "names were not", "a typo"):
        assert text.count(words) == 1


@pytest.mark.parametrize("width", [20, 40, 60, 80, 200])
@pytest.mark.parametrize("labels", [LONG_LABELS, [f"model-{n}" for n in range(12)]])
def test_fits_the_terminal(width, labels):
    trials = [
        trial(letter, label, case, sample)
        for label in labels
        for case in ("买菜和做饭的提醒" * 4, "a-long-name-" * 9)
        for sample, letter in enumerate("PFE", 1)
    ]
    text = printed(summary_of(trials), width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert text.count("~ 1/2") == 2 * len(labels)


def test_short_cells_are_tried_before_letters_head_the_columns():
    text = printed(graded({"haiku": "PFE", "sonnet": "PFE", "opus": "PFE"}), 50)
    assert row(text, "Case") == "Case haiku sonnet opus"
    assert row(text, "1 c1") == "1 c1 ~ 1/2! ~ 1/2! ~ 1/2!"
    assert "! marks errors" in text


def test_prompts_side_by_side_are_not_counted_as_models():
    assert printed(graded({"haiku@a": "P", "haiku@b": "P"})).startswith(
        "1 case × 1 model × 2 prompts"
    )
    assert printed(graded({"haiku@a": "P", "opus@b": "P"})).startswith("1 case × 2 models\n")


def test_a_thousand_cases_are_folded_with_failures_first():
    trials = [trial("P", case=f"c{n}") for n in range(1, 901)]
    trials += [
        trial("F", case=f"c{n}", verdicts=[verdict(evidence=str(n))]) for n in range(901, 1001)
    ]
    text = printed(summary_of(trials))
    assert text.splitlines()[4].startswith("901 c901")
    assert "70 more cases that did not pass and 900 cases that passed" in text
    assert "80 more failing cases" in text
    assert len(text.splitlines()) < 150


def test_markup_and_escape_codes_print_as_text():
    hostile = "[bold]:smile:[/]\x1b[2J\u202e"
    failed = trial("F", hostile, f"a\n{hostile}", verdicts=[verdict(evidence=hostile)])
    text = printed(summary_of([failed], suite=hostile, notes=[hostile]))
    assert "\x1b" not in text
    assert "\u202e" not in text
    assert r"[bold]:smile:[/]\x1b[2J" in text


def test_a_terminal_without_unicode_gets_plain_marks():
    assert row(printed(graded("P F"), encoding="ascii"), "2 c2") == "2 c2 x fail"


def test_no_color(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[31m" in printed(graded("F"))
    monkeypatch.setenv("NO_COLOR", "1")
    assert "31m" not in printed(graded("F"))


def test_an_empty_run():
    assert "nothing was graded" in printed(summarize([], {}, {}))


def test_rounding_never_hides_a_failure_or_a_cost():
    assert [phrases.percent(rate) for rate in (0.9996, 1, 0.0001)] == [">99.9%", "100%", "<0.1%"]
    assert [wording.money(usd) for usd in (None, 0, 1e-6)] == ["–", "$0.00", "<$0.0001"]
    assert phrases.interval((0.9996, 1)) == "99.9–100%"


@pytest.mark.parametrize(
    ("models", "last"),
    [
        ({"haiku": "P P"}, "harness audit runs/1"),
        ({"haiku": "P F"}, "harness show runs/1"),
        ({"haiku": "P F", "sonnet": "P P"}, "harness grade runs/1 --margin 5"),
        ({"scripted:a": "P F"}, "harness run my-skill --models haiku,sonnet"),
    ],
)
def test_the_last_line_is_the_next_command(models, last):
    summary = graded(models, {"haiku": 0.01, "sonnet": 0.05})
    text = printed(summary, run="runs/1", again=["harness", "run", "my-skill"])
    assert text.splitlines()[-1] == f"  {last}"
