import json
from pathlib import Path

from harness.importers.formats import ImportRequest, import_files


def chat(question, model="first"):
    messages = [{"role": "user", "content": question}, {"role": "assistant", "content": model}]
    return {"model": model, "messages": messages}


def imported(save, *chats):
    return import_files(ImportRequest("openai", Path("out"), [save("chats.jsonl", *chats)]))


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_repeats_are_samples_where_that_leaves_no_gap(save):
    even = imported(save, chat("A"), chat("B"), chat("A"), chat("B")).grid
    assert (len(even.cases), even.samples, even.missing) == (2, 2, 0)
    uneven = imported(save, chat("A"), chat("B"), chat("A")).grid
    assert ([case.prompt for case in uneven.cases], uneven.missing) == (["A", "B", "A"], 0)


def test_models_stand_side_by_side_only_on_the_same_cases(save):
    assert list(imported(save, chat("A"), chat("A", "second")).grid.trials) == ["first", "second"]
    assert list(imported(save, chat("A"), chat("B", "second")).grid.trials) == ["mixed"]


def test_a_second_model_joins_the_run_and_keeps_the_filled_in_cases(save, harness):
    cases_file = imported(save, chat("A"), chat("B")).written.cases_file
    filled = cases_file.read_text().replace("[]", '["response contains first"]')
    cases_file.write_text(filled)
    written = imported(save, chat("B", "second"), chat("A", "second")).written
    assert (written.run.folder.name, cases_file.read_text()) == ("iteration-1", filled)
    assert written.run.outputs("second/eval-1/outputs").read().messages[0].text == "A"
    totals = json.loads(harness("grade", "out", "--json").stdout)["totals"]
    assert (totals["first"]["passed"], totals["second"]["failed"]) == (2, 2)


def test_importing_again_changes_no_file(save):
    imported(save, chat("A"), chat("B"))
    before = contents()
    same = imported(save, chat("A"), chat("B")).written
    part = imported(save, chat("B")).written
    other = imported(save, chat("C")).written
    assert before.items() <= contents().items()
    assert (same.run.folder.name, same.cases_file.name) == ("iteration-2", "evals.json")
    assert part.run.read_manifest().partial
    assert part.run.read_manifest().case_folders == {"eval-2": "eval-2"}
    assert other.run.read_manifest().source == "../evals/evals-2.json"


def test_the_command_prints_what_to_do_and_own_cases_match_by_number(samples, save, harness):
    done = harness("import", "anthropic", samples / "anthropic.json", "--out", "out")
    assert "1 conversation with 3 calls" in done.stdout
    assert "fill in the expectations" in done.stdout
    assert harness("grade", "out").returncode in (2, 3)
    sentences = ["remind task comes from create_task id", "in turn 1, remind NOT called"]
    case = {"id": 1, "name": "passports", "prompt": "Any.", "expectations": sentences}
    save("mine.json", {"skill_name": "mine", "evals": [case]})
    assert harness("grade", "out/iteration-1", "mine.json").returncode == 0


def test_tau_benchs_rewards_are_graded(save, harness):
    def record(trial, reward, **info):
        messages = [*chat(f"Hello {trial}")["messages"], {"role": "user", "content": "Bye."}]
        info |= {"task": {"instruction": "Greet."}}
        return {"task_id": 0, "trial": trial, "reward": reward, "info": info, "traj": messages}

    records = [
        record(1, 0),
        record(0, 1),
        record(2, 0, error="429"),
        record(3, 1, reward_info=None),
    ]
    harness("import", "openai", save("tau.json", records), "--out", "out")
    trials = json.loads(harness("grade", "out", "--json").stdout)["trials"]
    assert [trial["status"] for trial in trials] == ["pass", "fail", "error", "fail"]


def test_the_tools_that_many_cases_share_are_written_once(save, harness):
    tools = [{"name": "pay", "input_schema": {"type": "object"}}]
    done = {"role": "assistant", "content": "Done."}
    logs = [
        {"tools": tools, "messages": [{"role": "user", "content": f"{n}?"}, done]}
        for n in range(21)
    ]
    harness("import", "anthropic", str(save("a.jsonl", *logs)), "--out", "out")
    file = Path("out/evals/evals.json")
    assert file.read_text().count('"pay"') == 1
    file.write_text(
        file.read_text().replace('"expectations": []', '"expectations": ["pay NOT called"]')
    )
    trials = json.loads(harness("grade", "out", "--json").stdout)["trials"]
    assert [trial["status"] for trial in trials] == ["pass"] * 21
