"""A subagent's report is a source for the calls that follow it, and not for its own."""

from pathlib import Path

import pytest

from harness import grade
from harness.importers.formats import ImportRequest, import_files


@pytest.mark.parametrize(("tool", "status"), [("pay", "fail"), ("confirm", "pass")])
def test_a_made_up_value_that_the_report_repeats(tool, status, save):
    def calling(name, **more):
        params = {"prompt": "Pay it."} if name == "Agent" else {"account": "AC-991"}
        block = {"type": "tool_use", "id": name, "name": name, "input": params}
        return {"type": "assistant", "message": {"role": "assistant", "content": [block]}} | more

    def saying(role, content, **more):
        return {"type": role, "message": {"role": role, "content": content}} | more

    def answer(name, text, **more):
        return saying(
            "user", [{"type": "tool_result", "tool_use_id": name, "content": text}], **more
        )

    session = save(
        "s.jsonl",
        saying("user", "Pay my gas bill."),
        calling("Agent"),
        calling("pay", isSidechain=True),
        answer("pay", "ok", isSidechain=True),
        answer("Agent", "Paid from AC-991."),
        calling("confirm"),
        answer("confirm", "ok"),
        saying("assistant", "Done."),
    )
    import_files(ImportRequest("claude-code", Path("out"), [session]))
    case = {"id": 1, "prompt": "Pay my gas bill.", "expectations": [f"{tool} account is grounded"]}
    cases = save("mine.json", {"evals": [case]})
    assert [trial.status for trial in grade("out/iteration-1", cases).summary.trials] == [status]
