"""Exit 0 means that today's suite was run and nothing broke."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness.core.errors import HarnessError
from harness.storage.workspace import Run
from tests.loopback import Answer, Failure
from tests.results.builders import graded
from tests.results.saved_runs import invoke
from tests.tasks_suite import DILIGENT_STEPS, case, diligent, write_script, write_suite

IDLE = [{"reply": "No."}]
WORKSPACE = Path("workspaces/tasks")
RUN = WORKSPACE / "iteration-1"


def command(*words):
    """The exit code, all that was printed on one line, and standard output as it is."""
    try:
        result = invoke(*words)
    except HarnessError as error:
        return 2, str(error), ""
    return result.exit_code, " ".join(result.output.split()), result.stdout


def compared(before, after, *flags):
    for name, cases in (("old.json", before), ("new.json", after)):
        Path(name).write_text(graded(cases).model_dump_json())
    return command("compare", "old.json", "new.json", *flags)


def scripted(cases, failing=(), name="a"):
    write_suite(cases)
    write_script(name, {"*": DILIGENT_STEPS} | dict.fromkeys(failing, IDLE))


def rerun(*flags):
    code, _, out = command("run", "--failed", "--json", *flags)
    return code, [(trial["model"], trial["case"]) for trial in json.loads(out)["trials"]]


@pytest.mark.parametrize(
    ("before", "after"), [("P " * 6, "F " * 6), ("P " * 10, "F F F" + " P" * 7)]
)
def test_a_collapse_at_one_sample_is_undecided(before, after):
    code, text, _ = compared(before, after)
    assert (code, "Undecided" in text) == (3, True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("P" * 20 + (" " + "PF" * 10) * 9, "P" * 8 + "F" * 12 + (" " + "FP" * 10) * 9),
        ("P" * 10 + " P" + "F" * 9, "P" + "F" * 9 + " " + "P" * 10),
    ],
)
def test_one_broken_case_is_not_hidden_by_the_others(before, after):
    code, text, _ = compared(before, after)
    assert (code, "Regression in c1" in text) == (1, True)


def test_a_case_regresses_only_on_its_own_evidence():
    assert "Regression in 6 cases." in compared("PPPP " * 10, "FFFF " * 6 + "PPPF " * 4)[1]


def test_ordinary_flakiness_passes_and_stays_out_of_the_headline():
    code, _, out = compared("PPPP PPPF PPFF PFFF PPPP", "PPPF PPFF PPPP PPPF PPFF", "--json")
    assert (code, json.loads(out)["headline"]) == (
        0,
        "No case dropped by more than chance explains.",
    )


def two_runs(serve, policy):
    """The prompt is edited in place between them."""
    server = serve(policy)
    for prompt in ("Remind them.", "Be brief."):
        write_suite(2, prompt=prompt)
        command("run", "--models", "haiku", "--max-steps", 7)
    return server


def breaks_c2(request):
    return "No." if "brief" in request.system and "2" in request.prompt else diligent(request)


@pytest.mark.parametrize(
    ("baseline", "figures"), [(RUN, "5/5 → 0/5"), ("baseline.json", "1/1 → 0/33")]
)
def test_one_printed_command_decides(serve, baseline, figures):
    server = two_runs(serve, breaks_c2)
    shutil.copy(RUN / "grading_summary.json", "baseline.json")
    code, _, out = command("compare", baseline, WORKSPACE, "--json")
    assert code == 3
    [settle], sent = json.loads(out)["settle"], len(server.requests)
    write_suite(2, prompt="A third version.")
    code, text, _ = command(*shlex.split(settle)[1:])
    assert (code, figures in text, "Regression in c2" in text) == (1, True, True)
    assert {request.prompt for request in server.requests[sent:]} == {"Task 2"}


def test_settling_clears_a_slip(serve):
    slips = iter(["No."])
    two_runs(serve, lambda r: ("brief" in r.system and next(slips, None)) or diligent(r))
    assert command("compare", RUN, WORKSPACE)[0] == 3
    assert command("compare", RUN, WORKSPACE, "--settle")[0] == 0


def test_settling_never_passes_on_errors_or_on_another_suite(serve):
    two_runs(serve, breaks_c2)
    assert command("compare", RUN, WORKSPACE, "--settle", "--max-cost", 0)[0] in (2, 3)
    write_suite([case(1), case(2, prompt="Task 1")])
    code, text, _ = command("compare", RUN, WORKSPACE, "--settle")
    assert (code, "the messages changed" in text) == (2, True)


@pytest.mark.parametrize("second_prompt", ["Remind them.", "Be brief."])
def test_settling_does_not_hide_a_model_that_changed(serve, second_prompt):
    broken = set()
    serve(lambda request: "No." if request.prompt in broken else diligent(request))
    for prompt in ("Remind them.", second_prompt):
        write_suite(2, prompt=prompt)
        command("run", "--models", "haiku", "--samples", 2)
        broken.add("Task 2")
    code, text, _ = command("compare", RUN, WORKSPACE, "--settle")
    assert (code, "Regression in c2" in text) == (1, True)


def test_a_run_that_left_a_model_out_does_not_pass_for_the_whole():
    scripted(1, name="a")
    scripted(1, name="b")
    command("run", "--models", "scripted:a,scripted:b")
    command("run", "--models", "scripted:a")
    code, text, _ = command("compare", RUN, WORKSPACE)
    assert (code, "scripted:b not run again" in text) == (3, True)
    assert command("compare", RUN, WORKSPACE, "--models", "scripted:a")[0] == 0


def test_the_one_shard_that_is_left_does_not_pass_for_the_whole():
    scripted(2)
    assert command("run", "--models", "scripted:a", "--shard", "1/2", "--workspace", "s1")[0] == 0
    code, text, _ = command("grade", "s1", "--min-pass-rate", 0.9)
    assert (code, "other shards are missing" in text) == (3, True)


@pytest.mark.parametrize("edit", [{"cases": 2}, {"cases": 1, "prompt": "Be brief."}])
def test_grading_a_workspace_does_not_pass_a_suite_that_was_never_run(edit):
    scripted(1)
    command("run", "--models", "scripted:a")
    assert command("grade")[0] == 0
    write_suite(**edit)
    assert [command("grade", *words)[0] for words in ([], [WORKSPACE], [RUN])] == [3, 3, 0]


def test_a_module_that_a_handler_imports_is_part_of_the_mocks():
    suite = Path(
        write_suite(
            [
                case(
                    1,
                    expectations=["create_task called"],
                    mocks={"create_task": {"python": "h.py:create"}},
                )
            ]
        )
    )
    folder = suite.parent if suite.is_file() else suite / "evals"
    (folder / "h.py").write_text(
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__))\n"
        "from ids import NEXT\ndef create(params): return {'id': NEXT}\n"
    )
    write_script("a", {"*": DILIGENT_STEPS})
    (folder / "ids.py").write_text("NEXT = 1")
    assert command("run", "--models", "scripted:a")[0] == 0
    assert rerun()[1] == []
    (folder / "ids.py").write_text("NEXT = 22")
    assert rerun()[1] == [("scripted:a", "c1")]


def test_a_key_in_a_reply_reaches_no_file(serve):
    serve(lambda request: f"key {key} has no credit")
    key = os.environ["ANTHROPIC_API_KEY"]
    write_suite(1)
    shown = command("run", "--models", "haiku")[1]
    saved = "".join(path.read_text() for path in RUN.rglob("*") if path.is_file())
    assert "key [key] has no credit" in saved
    assert key not in saved + shown


def test_two_models_of_one_run_are_set_against_each_other():
    scripted(1, name="big")
    scripted(1, ["*"], name="small")
    command("run", "--models", "scripted:big,scripted:small", "--samples", 5)
    assert command("compare", RUN, RUN, "--models", "scripted:big,scripted:small")[0] == 1
    assert command("compare", RUN, RUN, "--models", "scripted:small,scripted:big")[0] == 0
    assert command("compare", WORKSPACE, WORKSPACE)[0] == 2


def test_a_run_that_left_cases_out_does_not_pass_for_the_whole():
    scripted(2)
    command("run", "--models", "scripted:a")
    command("run", "--models", "scripted:a", "--filter", "c1")
    assert command("compare", RUN, WORKSPACE)[0] == 3


def test_five_against_none_is_not_too_few_to_tell():
    scripted(5, name="big")
    scripted(5, ["*"], name="small")
    text = command("run", "--models", "scripted:big,scripted:small", "--margin", 5)[1]
    assert "scripted:big probably does better than scripted:small" in text
    assert "✗ scripted:small passed 0 of 5 cases" in text


@pytest.mark.parametrize(
    ("keys", "code"), [({}, 0), ({"threshold": 1}, 1), ({"threshold": 0.5}, 1)]
)
def test_an_explicit_threshold_gates_under_a_pass_rate(keys, code):
    scripted([case(1, **keys), *map(case, range(2, 11))], ["c1"])
    found, text, _ = command("run", "--models", "scripted:a", "--min-pass-rate", 0.9)
    assert (found, "misses the threshold of c1" in text) == (code, bool(code))
    assert command("grade", "--min-pass-rate", 0.9)[0] == code


def test_the_margin_is_answered_and_reports_keep_it_and_the_bar(serve):
    serve(diligent)
    write_suite(3)
    text = command("run", "--models", "haiku,sonnet", "--margin", 5, "--min-pass-rate", 0.9)[1]
    assert "Can haiku replace sonnet? Not known yet; about 70 more cases like these" in text
    report = command("report", RUN, "--markdown", "-")[1]
    assert "about 70 more cases" in report
    assert "the 90% bar" in report
    assert "? Yes" in command("report", RUN, "--markdown", "-", "--margin", 60)[1]


def test_failed_remembers_a_failure_from_before_a_filtered_run():
    scripted(3, ["c3"])
    scripted(3, name="b")
    command("run", "--models", "scripted:a,scripted:b")
    command("run", "--models", "scripted:b", "--filter", "c1")
    assert rerun() == (1, [("scripted:a", "c3")])
    assert json.loads(command("run", "--failed", "--dry-run", "--json")[2])["trials"] == 1


def add_a_case():
    write_suite(3)


def edit_the_prompt():
    write_suite(2, prompt="Another.")


def edit_an_assertion():
    write_suite([case(1), case(2, expectations=["create_task was NOT called"])])


def kill_a_run_of_a_new_prompt():
    edit_the_prompt()
    command("run", "--models", "scripted:a")
    (WORKSPACE / "iteration-2/grading_summary.json").unlink()
    shutil.rmtree(WORKSPACE / "iteration-2/scripted-a/eval-2-c2")


@pytest.mark.parametrize(
    ("change", "code", "names"),
    [
        (add_a_case, 0, ["c3"]),
        (edit_the_prompt, 0, ["c1", "c2"]),
        (edit_an_assertion, 1, ["c2"]),
        (kill_a_run_of_a_new_prompt, 0, ["c2"]),
        (lambda: None, 0, []),
    ],
)
def test_failed_runs_each_case_with_no_pass_on_todays_suite(change, code, names):
    scripted(2)
    command("run", "--models", "scripted:a")
    change()
    assert rerun() == (code, [("scripted:a", name) for name in names])


def test_the_resume_command_keeps_expect_fail(serve):
    write_suite(2)
    faults = iter([Failure(400)])
    serve(lambda request: ("2" in request.prompt and next(faults, None)) or diligent(request))
    code, text, _ = command("run", "--models", "haiku", "--expect-fail")
    assert code == 3
    assert command("run", *shlex.split(text.rpartition("harness run")[2]))[0] == 1


def test_a_missing_sample_is_an_error():
    evals = write_suite([case(1, expectations=["create_task was NOT called"])])
    for sample in (1, 3):
        (outputs := Path(f"logs/a/eval-1-c1/run-{sample}/outputs")).mkdir(parents=True)
        (outputs / "response.txt").write_text("No.")
    assert command("grade", "logs", evals)[0] == 3


@pytest.mark.parametrize(
    ("model", "usage", "code"),
    [
        ("haiku", {"input_tokens": 0, "output_tokens": 0}, 3),
        ("openai:local", {}, 3),
        ("haiku", {"input_tokens": 9, "output_tokens": 2}, 0),
    ],
)
def test_an_empty_reply_with_no_tokens_is_an_error(serve, model, usage, code):
    serve(lambda _: Answer("", usage=usage), **({"models": None} if "openai" in model else {}))
    write_suite([case(1, expectations=["create_task was NOT called"])])
    assert command("run", "--models", model)[0] == code


def test_show_report_and_compare_go_by_todays_assertions():
    scripted(2)
    for _ in range(2):
        command("run", "--models", "scripted:a")
    edit_an_assertion()
    assert json.loads(command("show", WORKSPACE, "--json")[2])["failed"] == 1
    assert 'failures="1"' in command("report", WORKSPACE, "--junit", "-")[1]
    assert command("compare", RUN, WORKSPACE)[0] == 3


def test_grades_by_a_named_cases_file_follow_that_file():
    scripted(2)
    command("run", "--models", "scripted:a")
    strict = [case(n, expectations=["create_task was NOT called"]) for n in (1, 2)]
    command("grade", RUN, write_suite(strict, folder="other"))
    assert json.loads(command("show", RUN, "--json")[2])["failed"] == 2
    write_suite([case(1), strict[1]], folder="other")
    assert json.loads(command("show", RUN, "--json")[2])["failed"] == 1


def test_shards_that_cannot_be_graded_afresh_are_marked():
    scripted(2)
    for part in (1, 2):
        command("run", "--models", "scripted:a", "--shard", f"{part}/2", "--workspace", f"s{part}")
    command("grade", "s1", "s2")
    assert "out of date" not in command("show", "s1")[1]
    edit_an_assertion()
    assert "out of date" in command("show", "s1")[1]
    assert "No conclusion" in command("report", "s1", "--markdown", "-")[1]


def test_grades_that_could_not_be_saved_do_not_leave_the_old_ones(monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    scripted(1)
    command("run", "--models", "scripted:a")
    (RUN / "scripted-a/eval-1-c1/outputs/tool_calls.jsonl").write_text("{")
    monkeypatch.setattr(Run, "write_summary", full_disk)
    assert command("grade")[0] == 3
    assert json.loads(command("show", RUN, "--json")[2])["passed"] == 0


@pytest.mark.parametrize(
    ("flags", "file"), [([], "skill/SKILL.md"), (["--prompt", "p.md"], "p.md")]
)
def test_a_prompt_edited_since_the_run_is_named(flags, file):
    scripted(1)
    Path("p.md").write_text("Another prompt.")
    command("run", "--models", "scripted:a", *flags)
    readers = [["show", RUN], ["show", RUN, 1], ["report", RUN, "--markdown", "-"], ["grade"]]
    original = Path(file).read_text()
    for text, is_edited in (("Edited.", True), (original, False)):
        Path(file).write_text(text)
        for words in readers:
            assert ("Edited since the run: the prompt" in command(*words)[1]) == is_edited, words


@pytest.mark.parametrize("project", ["", '[tool.harness]\njudge = "opus"'])
def test_a_bare_grade_uses_the_stored_judgements_of_prose(serve, project):
    server = serve(lambda _: '{"reason": "It is kind.", "verdict": "pass"}')
    Path("pyproject.toml").write_text(project)
    scripted([case(1, expectations=["The reply is kind to the user"])])
    assert command("run", "--models", "scripted:a", "--judge", "haiku")[0] == 0
    assert (command("grade")[0], len(server.requests)) == (0, 1)


def test_an_empty_prompt_is_named_before_the_trials_start():
    scripted(1)
    Path("skill/SKILL.md").write_text("---\nname: tasks\n---\n")
    assert "its file is empty" in command("run", "--models", "scripted:a")[1].split("Running")[0]


@pytest.mark.parametrize(
    "file",
    [
        "skill/SKILL.md",
        "skill/evals/evals.json",
        "skill/evals/scripts/a.yaml",
        "linked.md",
        f"{RUN}/manifest.json",
        f"{RUN}/scripted-a/eval-1-c1/outputs/response.txt",
    ],
)
def test_a_report_never_replaces_a_file_of_the_suite_or_the_run(file):
    scripted(1)
    command("run", "--models", "scripted:a")
    os.link("skill/SKILL.md", "linked.md")
    before = Path(file).read_text()
    assert command("report", RUN, "--markdown", file)[0] == 2
    assert Path(file).read_text() == before
    assert [command("report", RUN, "--markdown", "skill/report.md")[0] for _ in "12"] == [0, 0]


def test_an_absurd_number_of_samples_gets_a_message():
    scripted(1)
    code, text, _ = command("run", "--models", "scripted:a", "--samples", 100_000_000)
    assert (code, text.startswith("--samples: ")) == (2, True)


def test_the_filter_that_show_prints_has_every_failing_case():
    scripted(61, ["*"])
    command("run", "--models", "scripted:a")
    assert "--filter " + ",".join(map(str, range(1, 62))) in command("show", RUN)[1]


@pytest.mark.parametrize("change", [add_a_case, edit_the_prompt])
def test_a_workspace_does_not_pass_for_a_suite_that_it_has_not_run(change):
    scripted(2)
    for _ in range(2):
        command("run", "--models", "scripted:a")
    assert command("compare", RUN, WORKSPACE)[0] == 0
    change()
    assert command("compare", RUN, WORKSPACE)[0] == 3
    assert command("compare", RUN, WORKSPACE / "iteration-2")[0] == 0


def test_a_log_that_changed_after_grading_is_graded_afresh():
    scripted(1)
    command("run", "--models", "scripted:a")
    os.utime(RUN / "grading_summary.json", (1, 1))
    (RUN / "scripted-a/eval-1-c1/outputs/tool_calls.jsonl").write_text("{")
    assert json.loads(command("show", RUN, "--json")[2])["passed"] == 0


def test_a_margin_written_as_a_rate_is_refused():
    code, text, _ = command("run", "--margin", 0.05)
    assert (code, "in points" in text) == (2, True)
