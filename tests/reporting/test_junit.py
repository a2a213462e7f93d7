from xml.etree.ElementTree import fromstring

from harness.core.trace import Ending
from harness.reporting.junit import render_junit
from tests.reporting.recorded import RIGHT, case, hostile_run, mixed_run, record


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
