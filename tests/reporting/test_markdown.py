from markdown_it import MarkdownIt

from harness.core.results import CaseInfo, ModelIdentity, TrialResult, Verdict
from harness.reporting.markdown import render_markdown
from harness.results.summary import summarize
from tests.reporting.recorded import RIGHT, case, hostile_run, mixed_run, record
from tests.results.builders import summary_of, trial

GITHUB_LIMIT = 65_536


def test_it_gives_totals_cases_and_reasons(tmp_path):
    text = render_markdown(mixed_run(tmp_path).summary)
    assert "| `good (scripted)` | 14/14 | 100% | 60–100% |" in text
    assert "| 5/10 (4 errors) |" in text
    assert "| `2 fails` | ✅ pass 2/2 | ❌ fail 0/2 |" in text
    assert "| `4 breaks` | ✅ pass 2/2 | ⚠️ error |" in text
    assert "| ⚠️ error 1/1 (1 error) |" in text
    assert "`1 passes`" not in text
    failures, errors = text.split("<details>")[1:]
    assert "mem-002" in failures and "overloaded" not in failures
    assert "overloaded" in errors and "mem-002" not in errors


def test_a_failure_says_how_its_sentence_was_read():
    failed = trial("F")
    reading = {"reading": "in some call, *both* hold"}
    failed.verdicts[0] = failed.verdicts[0].model_copy(update=reading)
    assert "  - read as: `in some call, *both* hold`" in render_markdown(summary_of([failed]))


def test_a_clean_run_is_short_and_a_partial_one_says_so(tmp_path):
    cases = [case("a"), case("b")]
    text = render_markdown(record(tmp_path, cases, {"m": lambda *_: RIGHT}, shard=(1, 2)).summary)
    assert "Partial run" in text
    assert "<details>" not in text and "did not pass" not in text


def test_text_from_models_and_suites_stays_inside_code_spans(tmp_path):
    text = render_markdown(hostile_run(tmp_path).summary)
    blocks = MarkdownIt().enable("table").parse(text)
    spans = [span for block in blocks for span in block.children or ()]
    code = " ".join(span.content for span in spans if span.type == "code_inline")
    prose = " ".join(span.content for span in spans if span.type == "text")
    for danger in ("@octocat", "@v2.io", "example.invalid", "<img", "#1", "heading"):
        assert danger in code and danger not in prose
    assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert [block.content.split(">")[0] for block in blocks if block.type == "html_block"] == [
        "<details",
        "</details",
    ] * 2
    rows = [line for line in text.split("\n") if "pass |" in line]
    assert [row.count("|") for row in rows] == [4, 4]
    assert not set(text) & set("\0\x1b\r\u202e\ud83d")


def test_a_thousand_failing_cases_fit_in_a_comment():
    names = [f"{number}-{'é' * 200}" for number in range(1000)]
    labels = ["a", "b", "c"]
    verdicts = [Verdict(text="😀" * 900, status=s, evidence="`" * 900) for s in ("fail", "error")]
    trials = [
        TrialResult(model=label, case=name, sample=1, status="fail", verdicts=verdicts)
        for label in labels
        for name in names
    ]
    cases = {name: CaseInfo(id=number) for number, name in enumerate(names)}
    summary = summarize(trials, cases, dict.fromkeys(labels, ModelIdentity()), notes=names)
    text = render_markdown(summary)
    assert len(text.encode()) < GITHUB_LIMIT
    assert "950 more cases" in text
    assert text.count("<details>") == text.count("</details>") == 2
