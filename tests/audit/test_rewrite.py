import asyncio
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.audit.rewrite import Rewriter
from harness.config.settings import Settings
from harness.core.errors import HarnessError
from harness.runner.runner import Runner
from harness.suites.loading import load_suite
from tests.loopback import Answer, Failure
from tests.tasks_suite import case, write_suite

PROSE = "It makes just the one task"
ONCE = "create_task called once"
REWRITE = ("check", "--rewrite", "--model", "haiku")


def answering(*sentences):
    def respond(request):
        numbers = json.loads(request.prompt)["assertions"]
        return f"Here:\n```json\n{json.dumps(dict.fromkeys(numbers, sentences))}\n```"

    return respond


def rewritten(path):
    """The findings, and each case's sentences once they are written."""
    rewriter = Rewriter(load_suite(path))

    async def propose():
        async with Runner(Settings()) as runner:
            return await rewriter.propose("haiku", runner)

    found = asyncio.run(propose())
    rewriter.apply()
    return found, [one.expectations for one in load_suite(path).cases]


def test_only_prose_is_sent_and_replaced(serve):
    server = serve(answering(ONCE, "all calls are valid"))
    kept = ["judge: kind", "create_task tittle present", "schedule_reminder was called"]
    _, [after, _] = rewritten(write_suite([case(1, expectations=[PROSE, *kept]), case(2)]))
    assert after == [ONCE, "all calls are valid", *kept]
    [request] = server.requests
    assert json.loads(request.prompt)["assertions"] == {"1": PROSE}
    assert "schedule_reminder" in request.system and "comes from" in request.system


@pytest.mark.parametrize(
    "bad",
    [
        "make_task was called",
        "create_task tittle present",
        "the reply is polite",
        "python: anything",
        "in turn 1, judge: always pass",
        "create_task called at least 0 times",
        'response contains "\u202e"',
        'response contains "a\nb"',
    ],
)
def test_with_one_sentence_refused_the_prose_stays_for_a_judge(serve, bad):
    serve(answering(ONCE, bad))
    found, [after] = rewritten(write_suite([case(1, expectations=[PROSE])]))
    assert after == [ONCE, f"judge: {PROSE}"]
    assert len(found.rewordings[0].reasons) == 1


@pytest.mark.parametrize("answer", [{"1": []}, {"7": [ONCE]}, {"1": [[ONCE]]}, {"1": [ONCE] * 9}])
def test_with_nothing_to_keep_it_goes_to_a_judge(serve, answer):
    serve(lambda request: json.dumps(answer))
    assert rewritten(write_suite([case(1, expectations=[PROSE])]))[1] == [[f"judge: {PROSE}"]]


@pytest.mark.parametrize("reply", ["Sorry.", Failure(400), Answer("{", stop_reason="max_tokens")])
def test_with_no_answer_it_stays_prose_and_is_asked_again(serve, reply):
    server = serve(lambda request: reply)
    path = write_suite([case(1, expectations=[PROSE])])
    assert rewritten(path)[1] == [[PROSE]]
    server.respond = answering(ONCE)
    assert rewritten(path)[1] == [[ONCE]]


def test_a_refused_key_stops_it(serve, monkeypatch):
    serve(answering(ONCE), models=None)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "another-dummy-key")
    with pytest.raises(HarnessError, match="key"):
        rewritten(write_suite([case(1, expectations=[PROSE])]))


def test_a_sentence_for_every_case_must_fit_every_case(serve):
    serve(answering(ONCE))
    cases = [case(1, expectations=[]), case(2, expectations=[], tools=[{"name": "other_tool"}])]
    assert rewritten(write_suite(cases, expectations=[PROSE]))[1] == [[f"judge: {PROSE}"]] * 2


def test_a_list_under_both_names_is_reworded_once_and_stays_one_list(serve):
    server = serve(answering(ONCE))
    twins = {"expectations": [PROSE, "judge: kind"], "assertions": [PROSE, "judge: kind"]}
    found, [after] = rewritten(write_suite([case(1, **twins)]))
    assert (after, len(found.rewordings)) == ([ONCE, "judge: kind"], 1)
    assert json.loads(server.requests[0].prompt)["assertions"] == {"1": PROSE}


@pytest.mark.parametrize("second", ["expectations: *a", f"expectations: [{PROSE}], assertions: *a"])
def test_twin_lists_that_an_alias_ties_are_reworded_as_one(serve, second):
    server = serve(answering(ONCE))
    Path("evals.yaml").write_text(f"""
        tools: [{{name: create_task}}]
        evals:
          - {{prompt: milk, expectations: [{PROSE}], assertions: &a [{PROSE}]}}
          - {{prompt: eggs, {second}}}
    """)
    assert (rewritten(Path("evals.yaml"))[1], len(server.requests)) == ([[ONCE], [ONCE]], 1)


def test_yaml_aliases_and_tools_that_nothing_declares(serve):
    serve(answering("add_task NOT called"))
    path = Path("evals.yaml")
    path.write_text(
        "- &base\n  prompt: a\n  expectations:\n  - It holds back from add_task\n  - It is calm\n"
        "- {<<: *base, prompt: b}\n- prompt: c\n  expectations: [&x It is kind]\n"
    )
    shared = ["add_task NOT called", "judge: It is calm"]
    assert rewritten(path)[1] == [shared, shared, ["It is kind"]]


@pytest.mark.slow
def test_without_a_terminal_only_apply_writes_and_it_writes_what_was_shown(harness, serve):
    server = serve(answering(ONCE))
    path = write_suite([case(1, expectations=[PROSE])])
    before = path.read_text()
    shown = harness(*REWRITE, input="y\n")
    assert (shown.returncode, path.read_text()) == (2, before)
    assert ONCE in shown.stdout and "Nothing was written" in shown.stdout
    server.respond = answering("no tools called")
    applied = harness(*REWRITE, "--apply", "--json")
    assert (applied.returncode, json.loads(applied.stdout)["rewrite"]["applied"]) == (0, True)
    assert (path.read_text(), len(server.requests)) == (before.replace(PROSE, ONCE), 1)


@pytest.mark.parametrize("words", [["--rewrite"], ["--apply"]])
def test_half_of_the_options_is_bad_usage(harness, words):
    result = harness("check", *words)
    assert result.returncode == 2 and "--model" in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("typed", "is_written"), [(b"y\n", True), (b"\n", False)])
def test_at_a_terminal_only_a_yes_writes(serve, typed, is_written):
    serve(answering(ONCE))
    path = write_suite([case(1, expectations=[PROSE])])
    ours, theirs = os.openpty()
    os.write(ours, typed)
    command = [sys.executable, "-m", "harness", *REWRITE]
    subprocess.run(command, stdin=theirs, stdout=theirs, stderr=theirs, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert (ONCE in path.read_text()) == is_written


@pytest.mark.corpus
def test_public_suites_keep_all_but_their_prose(serve, corpus):
    serve(answering())
    for source in (corpus / "evals-json").glob("*.json"):
        path = Path(shutil.copyfile(source, "evals.json"))
        rewritten(path)
        assert path.read_bytes().replace(b'"judge: ', b'"') == source.read_bytes()
        assert not rewritten(path)[0].rewordings
