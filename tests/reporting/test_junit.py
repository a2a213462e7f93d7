from xml.etree.ElementTree import fromstring

import pytest

from harness.core.trace import Ending
from harness.reporting.junit import render_junit
from tests import tasks_suite
from tests.reporting.recorded import RIGHT, case, gated_run, hostile_run, mixed_run, record


def parsed(graded):
    return fromstring(render_junit(graded.summary).encode())


def test_errors_stand_apart_from_failures_and_passes(tmp_path):
    root = parsed(mixed_run(tmp_path))
    good, shaky = root
    assert shaky.get("name") == "chores.shaky (scripted)"
    assert {t.get("name"): [child.tag for child in t] for t in shaky.iter("testcase")} == {
        "passes": [],
        "fails": ["failure"],
        "flakes": ["failure"],
        "breaks": ["error"],
        "passes-and-breaks": ["error"],
        "fails-and-breaks": ["failure"],
        "fails-and-breaks (errors)": ["error"],
        "tolerated": ["system-out"],
    }
    counts = [[e.get(k) for k in ("tests", "failures", "errors")] for e in (good, shaky, root)]
    assert counts == [["7", "0", "0"], ["8", "3", "3"], ["15", "3", "3"]]


def test_a_failure_gives_the_sample_the_assertion_and_the_difference(tmp_path):
    failure = parsed(mixed_run(tmp_path)).find("*[2]/testcase[@name='flakes']/failure")
    assert failure.get("message").startswith("passed 1/2; create_task assignee_id is mem-001")
    assert failure.text.startswith("sample 2: ")
    assert "mem-002" in failure.text


def test_a_refusal_is_a_failure(tmp_path):
    refusal = Ending(outcome="failed", reason="the model refused")
    root = parsed(record(tmp_path, [case("a")], {"m": lambda *_: refusal}))
    assert root.find(".//failure").get("message") == "the model refused"
    assert root.get("errors") == "0"


def test_a_sentence_that_was_not_understood_is_an_error(tmp_path):
    cases = [case("a", expectations=["it all goes nicely"])]
    root = parsed(record(tmp_path, cases, {"m": lambda *_: RIGHT}))
    assert (root.get("failures"), root.get("errors")) == ("0", "2")
    assert "it all goes nicely" in root.find("*[@name='chores.problems']//error").text


def test_it_is_valid_xml_whatever_the_model_wrote(tmp_path):
    root = parsed(hostile_run(tmp_path))
    told = root.find(".//error").text
    assert all(part in told for part in ("</script>", "]]>", r"\x00", r"\ud83d", r"\u202e"))
    assert root.find(".//script") is None


@pytest.mark.slow
def test_a_gate_is_told_with_every_trial_that_decided_it(harness):
    def report():
        return fromstring(harness("report", "workspaces/tasks", "--junit", "-").stdout)

    gated_run(harness)
    gate, model = report()
    finding = gate.find("testcase/failure")
    assert finding.get("message").startswith("Regression in c2")
    assert "c3 on scripted:a, dipped: 4/4 → 4/5" in finding.text
    held, broken, unlucky = model.iter("testcase")
    assert len(held) == 0
    assert broken.find("failure").get("message").startswith("regressed: 4/4 → 0/5")
    assert "sample 6: " in broken.find("failure").text
    assert "after passing 0/1 at first" in unlucky.find("system-out").text
    assert unlucky.find("system-out").text.endswith("dipped: 4/4 → 4/5")

    # The same outcomes by other assertions: the gate's trials were not graded by these.
    edited = [tasks_suite.case(n, expectations=["create_task called"]) for n in (1, 2, 3)]
    tasks_suite.write_suite(edited)
    [model] = report()
    assert any("finding is left out" in one.get("value") for one in model.iter("property"))
