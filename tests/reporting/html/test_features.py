"""Skills, mocks, reuse and baselines, as the page shows them in a browser."""

import shutil

import pytest
from playwright.sync_api import expect

from harness import grade, run
from harness.config.settings import Settings
from harness.core.trace import ToolCall
from harness.results.saved_run import open_run
from tests import tasks_suite
from tests.reporting.html.locators import cell, names, overflow
from tests.reporting.recorded import HOSTILE, RIGHT, WRONG, case, gated_run, record
from tests.skill_suite import write_skill

pytestmark = pytest.mark.slow

SCRIPTS = "scripted:careful,scripted:hasty"


@pytest.fixture
def skill(repository, tmp_path):
    return shutil.copytree(repository / "fixtures/release-notes", tmp_path / "release-notes")


def test_commands_and_files_stand_side_by_side(visit, skill):
    page = visit(run(skill, models=SCRIPTS))
    cell(page, "whole-release", "scripted:hasty").click()
    expect(page.locator(".effects", has_text="jq -r").first).to_contain_text("gh pr list --json")
    expect(page.locator(".call h3", has_text="run by Bash")).to_have_count(2)
    files = page.locator(".row:has(.file)")
    expect(files.locator("h3 bdi")).to_have_text(["NOTES.md"] * 2)
    expect(files.locator("pre")).to_contain_text(["Tidy the build", "## Added"])


def test_a_command_and_a_file_stay_text(visit):
    markup = "<img src=x onerror=alert(1)>"
    folder = write_skill()
    step = {"call": "Bash", "params": {"command": f"echo '{markup}' > '{markup}'"}}
    tasks_suite.write_script("a", {"*": [step, {"reply": "x"}]})
    page = visit(run(folder, models="scripted:a"))
    for part in (".effects", ".file h3", ".file pre"):
        expect(page.locator(part)).to_contain_text(markup)
    assert page.locator("img").count() == 0


def test_missed_and_wrong_triggers_are_told_apart(visit, skill):
    page = visit(run(skill / "evals/triggers/trigger-eval.json", models=SCRIPTS))
    expect(cell(page, "since-the-tag", "scripted:hasty")).to_have_text("✕missed")
    expect(cell(page, "meeting-notes", "scripted:hasty")).to_have_text("✕wrong")
    expect(page.locator('td[data-title="Missed triggers"]')).to_have_text(["0 of 3", "1 of 3"])
    page.get_by_label("Kind of failure").select_option(label="Wrong trigger (1 case)")
    expect(names(page)).to_have_text(["meeting-notes"])
    page = visit(run(skill / "evals/triggers/trigger-eval.json", models=SCRIPTS, samples=2))
    expect(cell(page, "meeting-notes", "scripted:hasty").locator("small")).to_have_text("2 wrong")


def test_a_failure_without_the_skill_is_the_gain_and_no_fault(visit, skill):
    page = visit(run(skill, models="scripted:careful", without_skill=True))
    expect(page.locator('td[data-title*="gain"]').first).to_contain_text("+33.3")
    page.get_by_label("Outcome").select_option("troubled")
    expect(names(page)).to_have_count(0)
    page.get_by_label("Outcome").select_option("skill")
    expect(names(page)).to_have_text(["whole-release"])
    expect(page.locator("#sides .outcome")).to_have_text(["✓ pass", "✕ fail"])
    expect(page.locator(".cell.control")).to_have_count(1)


def test_a_reused_trial_says_where_it_was_played(visit, skill):
    first = run(skill, models="scripted:careful", filter=["one-entry"])
    page = visit(run(skill, models="scripted:careful", reuse_from=first.run.folder))
    expect(page.locator(".cell", has_text="↺")).to_have_count(1)
    expect(page.locator("#marks")).to_contain_text("reused from an earlier run")
    cell(page, "one-entry", "scripted:careful").click()
    expect(page.locator("#sides")).to_contain_text("Reused from iteration-1")


def test_a_made_up_answer_and_a_reading_stand_by_the_failure(visit, tmp_path):
    lookup = ToolCall(tool="list_members", params={}, result=[], made_up="no_data")
    cases = [case("a", expectations=['create_task NOT called with assignee_id="mem-002"'])]
    page = visit(record(tmp_path / "runs", cases, {"m": lambda *_: [lookup, *WRONG]}))
    expect(page.locator(".call .badge")).to_have_text("answer made up: no mock")
    expect(cell(page, "a", "m")).to_have_attribute("title", "fail, failed after a made-up answer")
    expect(page.locator("li.fail .reading")).to_contain_text("read as: there is no call")


def test_a_gate_leads_with_its_finding_and_has_every_trial_that_decided_it(visit, harness):
    page = visit(gated_run(harness))
    expect(page.locator("main > :first-child")).to_contain_text("baseline.json: Regression in c2")
    expect(page.locator("#change .shift")).to_contain_text(["4/4 → 0/5", "4/4 → 4/5"])
    expect(page.locator(".cell")).to_have_text(["✕0/5▼", "~4/5▼", "✓pass"])

    page.locator("#theme").click()
    page.get_by_role("link", name="c3").click()
    expect(page.locator("#case-title")).to_have_text("c3")
    assert "theme=light" in page.evaluate("location.hash")
    samples = page.get_by_label("First sample")
    expect(samples.locator("option")).to_have_count(6)
    expect(samples.locator("option:checked")).to_have_text("Sample 2: fail")
    samples.select_option(label="Sample 6: pass")
    expect(page.locator(".side:first-child .call h3").first).to_have_text("create_task")
    samples.select_option(label="Sample 1: fail (not counted)")
    expect(page.locator("#sides")).to_contain_text("the gate sampled this case again")


def test_any_other_run_is_set_against_the_one_before(visit, tmp_path):
    name = "<b>x</b> & y=1 #z"
    cases = [case("same"), case(name), case("mended")]
    record(tmp_path / "runs", cases, {"m": lambda each, _: WRONG if each == "mended" else RIGHT})
    hostile = [RIGHT[0].model_copy(update={"params": {"assignee_id": HOSTILE}})]
    graded = record(tmp_path / "runs", cases, {"m": lambda n, _: hostile if n == name else RIGHT})
    page = visit(graded, width=390)
    page.get_by_label("Outcome").select_option("changed")
    expect(page.locator(".cell")).to_have_text(["✕fail▼", "✓pass▲"])
    page.get_by_text("Since iteration-1").click()
    expect(page.locator("#change .why").first).to_contain_text("</script>")
    expect(page.locator("#change .stacked")).to_be_visible()
    assert overflow(page, "#change .sideways") == page.locator("img").count() == 0
    page.get_by_role("link", name=name).click()
    expect(page.locator("#case-title")).to_have_text(name)


def test_logs_from_elsewhere_are_shown_with_the_cases_that_graded_them(visit, tmp_path):
    outputs = tmp_path / "logs/iteration-1/m/eval-1-c1/outputs"
    outputs.mkdir(parents=True)
    (outputs / "tool_calls.jsonl").write_text('{"tool": "create_task", "params": {"title": 7}}\n')
    mine = tasks_suite.case(1, tags=["mine"], expected_output="A task.")
    grade("logs", tasks_suite.write_suite([mine]))
    page = visit(open_run(tmp_path / "logs", Settings()))
    for text in ("mine", "Expected: A task.", "Task 1"):
        expect(page.locator("#detail")).to_contain_text(text)
    expect(page.locator("#sides mark.wrong")).to_have_text("7")
