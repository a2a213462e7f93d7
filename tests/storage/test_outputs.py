import json

import pytest

from harness.core.results import Verdict
from harness.storage.judgements import JUDGEMENTS, Judgement, Judgements
from harness.storage.outputs import Outputs


def read(folder, *lines, name="outputs/tool_calls.jsonl"):
    (folder / "outputs").mkdir(exist_ok=True)
    (folder / "outputs/response.txt").write_text("Done.")
    records = ({"tool": "do_a", "params": {"f": 1}} | line for line in lines)
    (folder / name).write_text("\n".join(map(json.dumps, records)))
    return Outputs(folder / "outputs").read()


@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        *(("error", none, None) for none in (None, False, "", 0, {})),
        ("error", True, "true"),
        ("error", {"code": 404}, '{"code": 404}'),
        *((key, odd, None) for key in ("turn", "step") for odd in ("t-1", 1.5, True, -1, [1])),
        ("turn", "2", 2),
        ("step", 2.0, 2),
        ("timestamp", {"seconds": 1}, None),
        ("invalid", None, False),
        ("tool", "do_a\r", "do_a"),
        ("params", "", {}),
        ("params", '{"f": 2}', {"f": 2}),
    ],
)
def test_a_line_as_other_programs_write_it(tmp_path, key, written, meant):
    [call] = read(tmp_path, {key: written, "their_own": 1}).calls
    assert getattr(call, key) == meant
    assert not call.invalid


def test_turns_that_count_from_zero(tmp_path):
    assert [call.turn for call in read(tmp_path, {"turn": 0}, {"turn": 1}).calls] == [1, 2]


@pytest.mark.parametrize(
    "name", ["tool_calls.jsonl", "outputs/tool_calls.json", "outputs/tool-calls.jsonl.txt"]
)
def test_a_misplaced_log_is_not_taken_for_no_calls(tmp_path, name):
    ending = read(tmp_path, {}, name=name).ending
    assert ending.outcome == "error"
    assert ending.reason.replace("\\", "/").startswith(f"{name}: this looks like")


def test_another_programs_transcript_is_named_as_the_cause(tmp_path):
    read(tmp_path, {})
    ending = read(tmp_path, {"role": "user"}, name="outputs/transcript.jsonl").ending
    assert ending.outcome == "error"
    assert "If another program wrote this file" in ending.reason


def test_outputs_that_cannot_be_listed(tmp_path):
    (tmp_path / "outputs").touch()
    assert Outputs(tmp_path / "outputs").read().ending.reason.startswith("outputs: cannot be read")


def test_a_verdict_cut_inside_a_character_costs_only_itself(tmp_path):
    def judgement(key):
        verdict = Verdict(text="judge: polite", status="pass", evidence="It says “bitte”.")
        return Judgement(key=key, model="haiku", verdict=verdict)

    for key in "ab":
        Judgements(tmp_path).add(judgement(key))
    data = (tmp_path / JUDGEMENTS).read_bytes()
    (tmp_path / JUDGEMENTS).write_bytes(data[: data.rindex("”".encode()) + 1])

    Judgements(tmp_path).add(judgement("c"))
    assert list(Judgements(tmp_path).verdicts) == ["a", "c"]
