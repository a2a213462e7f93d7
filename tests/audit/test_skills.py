"""A skill is audited by what it read, ran and left, and not by which built-in tools it called."""

from harness import run
from harness.audit.audit import audit
from tests.audit.recording import trials_of
from tests.runner.test_skill_runs import GH, RUN
from tests.skill_suite import STYLE, write_skill
from tests.tasks_suite import write_script

STEPS = [
    ("Read", {"file_path": STYLE}),
    ("Bash", {"command": "gh pr view 12 > pr.json"}),
    ("Write", {"file_path": "my notes.md", "content": "Fix gate"}),
]


def proposed(*expectations, steps=STEPS):
    write_skill(case={"expectations": list(expectations)}, commands=GH)
    steps = [{"call": tool, "params": params} for tool, params in steps]
    write_script("s", {"c": [*steps, {"reply": "Done."}]})
    assert run("skill", models="scripted:s").summary.trials[0].status == "pass"
    return {fix.sentence for gap in audit(trials_of(RUN)).gaps for fix in gap.fixes}


def test_what_is_not_checked_is_proposed_in_terms_of_files():
    found = proposed('response contains "Done"')
    assert found >= {
        "reads references/style.md",
        "file pr.json exists",
        'file "my notes.md" exists',
    }
    assert not [one for one in found if any(tool in one for tool, _ in STEPS)]


def test_a_file_that_a_later_call_reads_is_not_taken_for_a_result():
    steps = [("Bash", {"command": one}) for one in ("echo Fix > tmp.txt", "cat tmp.txt > notes.md")]
    assert proposed('file notes.md contains "Fix"', steps=steps) == set()


def test_sentences_on_files_and_commands_catch_a_dropped_or_changed_call():
    sentences = "reads references/style.md", 'runs "gh pr view 12"', "file *.md exists"
    assert proposed(*sentences) == {"`gh` called once"}
