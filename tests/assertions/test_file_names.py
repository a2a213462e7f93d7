"""A skill author's own sentences, which name files and scripts with no `file` before them."""

import pytest

from harness import run
from harness.assertions.grader import Grader
from harness.suites.loading import load_suite
from tests.assertions.test_folder import statuses
from tests.runner.test_skill_runs import play, write_script
from tests.skill_suite import STYLE, write_skill

SKILL = {
    "SKILL.md": "Run scripts/shift.sh, and never scripts/wipe.sh. Read references/style.md.",
    "scripts/shift.sh": "echo shifted",
    "scripts/wipe.sh": "echo wiped",
    "scripts/lint.py": "print('clean')",
    "references/other.md": "More.",
    "assets/chart.js": "",
}
INPUTS = {"files": [{"path": p, "content": "old"} for p in ("in/ep1.srt", "in/notes.md")]}
WORK = (
    f"cat {STYLE}; sh /mnt/skill/scripts/shift.sh --by 2; echo new > in/notes.md",
    """mkdir out; echo '# Fixed TODO' > out/ep1.fixed.srt; echo '{"cue_count": 3}' > report.json""",
    "echo x > draft.md",
    "rm draft.md",
    "uv run python /mnt/skill/scripts/lint.py --strict",
)
VERDICTS = {
    "The script shift.sh was used": "pass",
    "Agent runs scripts/shift.sh --by 2": "pass",
    "shift.sh is called with --by 3": "fail",
    "Agent passes --strict to lint.py": "pass",
    "Agent passes --fix to lint.py": "fail",
    "Uses wipe.sh": "fail",
    "shift.sh is NOT called": "fail",
    "lint.py is not run": "fail",
    "wipe.sh is NOT called": "pass",
    "Loads references/style.md": "pass",
    "Consults references/style.md and references/other.md": "fail",
    "Reads the style.md reference file": "pass",
    "The output includes a file named ep1.fixed.srt": "pass",
    "The output is saved to report.json": "pass",
    "outputs/report.json is created": "fail",
    "Creates ./ep1.fixed.srt": "fail",
    "notes.md is created": "fail",
    "Saves notes.md": "pass",
    "No new notes.md is created": "pass",
    "A new ep1.srt exists": "fail",
    "The output ep1.srt contains 'old'": "fail",
    "The original ep1.srt contains 'old'": "pass",
    "No files are created": "fail",
    "Does not modify any files": "fail",
    "There is no 'TODO' in the output": "fail",
    "Creates out/ep1.fixed.srt and report.json": "pass",
    "Generates docs/report.json": "fail",
    "ep1.srt is created": "fail",
    "A draft.md file was produced": "fail",
    "No draft.md is created": "fail",
    "Does not create plan.md or spec.md": "pass",
    "notes.md was NOT created or modified": "fail",
    "The original ep1.srt is not modified": "pass",
    "The file ep1.srt is unchanged": "pass",
    "Does not edit notes.md": "fail",
    "ep1.fixed.srt exists and contains '# Fixed'": "pass",
    "ep1.fixed.srt is created and is ≤200 lines": "pass",
    "ep1.fixed.srt does not exist": "fail",
    "ep1.fixed.srt is valid JSON": "fail",
    "report.json contains valid JSON": "pass",
    "report.json cue_count is 4": "fail",
    "plan.md does NOT contain 'x'": "fail",
    "Output does not contain 'TODO'": "fail",
    "Response does not contain 'TODO'": "pass",
    "Output contains 'Fixed'": "fail",
    "Response contains 'Fixed'": "fail",
    "Output contains a word matching 'Done' (case-insensitive)": "pass",
}


def test_each_sentence_gets_its_verdict():
    trial = play(*WORK, expect=[*VERDICTS], files=SKILL, case=INPUTS, builtin_tools=None)
    assert statuses(trial) == VERDICTS
    evidence = {verdict.text: verdict.evidence for verdict in trial.verdicts}
    assert evidence["Output does not contain 'TODO'"].startswith("out/ep1.fixed.srt was")


@pytest.mark.parametrize(
    "sentence",
    [
        "Uses Next.js",
        "Does not write a Node.js script",
        "Uses chart.js",
        "Generates Plotly.js",
        "Does not overwrite any files",
        "The output file does not contain 'TODO'",
        'response does not mention the "Billing" section',
        "references/style.md exists",
        "Does not run lint.py --strict mode",
        'report.md contains a "Notes" table',
        "console.log is not present",
        "process.env is not modified",
        "The script other.py was used",
        "other.py is NOT called",
        "Uses references/style.md",
        "Loads notes.md",
        "Runs shift.sh --dry-run first",
        "shift.sh detects has_cues: true",
        "pom.xml includes Jackson",
        "Creates only plan.md",
        "Creates notes/YYYY-MM-DD.md",
        "report.json contains valid JSON after Phase 1",
        "file report.json is used",
        "State management includes pruning logic",
        "Mentions the default port changed from 3000 to 80",
        "The response includes `review --from ... --to ...`",
    ],
)
def test_prose_that_looks_like_them_is_left_to_the_judge(sentence):
    case = {"expectations": [sentence], **INPUTS}
    files = SKILL | {"SKILL.md": "Try other.py."}
    suite = load_suite(write_skill(files=files, case=case, builtin_tools=None))
    assert Grader(suite, judge_prose=True).rubrics(suite.cases[0]) == [sentence]


def test_a_file_that_one_of_the_suites_tools_could_make_needs_the_word_file():
    tools = [{"name": "upload", "input_schema": {"type": "object"}}]
    suite = load_suite(write_skill(case={"expectations": ["No a.md is created"]}, tools=tools))
    assert Grader(suite).problems(suite.cases[0])


@pytest.mark.parametrize(
    ("commands", "sentence", "status"),
    [
        (["echo 'echo hi' > shift.sh; sh shift.sh"], "The script shift.sh was used", "fail"),
        (["sh /mnt/skill/scripts/shift.sh --help"], "Runs shift.sh", "fail"),
        (["source /mnt/skill/scripts/wipe.sh"], "wipe.sh is NOT called", "fail"),
        (["cat /mnt/skill/scripts/wipe.sh | sh"], "wipe.sh is NOT called", "fail"),
        (["cat /mnt/skill/scripts/wipe.sh | head"], "wipe.sh is NOT called", "pass"),
        (["cd /mnt/skill; python3 -m scripts.lint"], "lint.py is NOT called", "fail"),
        (["uv run --python 3.12 /mnt/skill/scripts/lint.py"], "Runs lint.py", "pass"),
        (["echo x > style.md", "cat style.md"], "Loads style.md", "fail"),
        ([f"cp {STYLE} /tmp/; cat in/notes.md"], "Loads style.md", "fail"),
        ([f"cp {STYLE} s.md", "cat s.md"], "Loads style.md", "pass"),
        (["rm in/notes.md"], "notes.md was NOT created or modified", "fail"),
        (["rm in/notes.md"], "Modifies notes.md", "fail"),
        (["(echo; echo new) >> in/notes.md"], "Output does not contain 'old'", "fail"),
        (["echo x > plan.md", "rm plan.md"], "No files are written", "fail"),
        (["echo '{\"crops\": 3}' > a.json"], "a.json crops is 3", "pass"),
        ([f"cat {STYLE} > s.md"], "Loads style.md", "fail"),
        ([f"cat {STYLE} > s.md", "cat s.md"], "Loads style.md", "pass"),
        ([f"cat {STYLE} > s.md; echo copied; ls"], "Loads style.md", "fail"),
        ([f"cat {STYLE} > s.md && date | cut -c1"], "Loads style.md", "fail"),
        ([f"{{ echo Top; cat {STYLE}; }} > s.md; echo ok"], "Loads style.md", "fail"),
        ([f"cat {STYLE} | wc -l; date"], "Loads style.md", "fail"),
        (["cat /mnt/skill/references/* > all.md; date"], "Loads style.md", "fail"),
        ([f"printf '%s' \"$(<{STYLE})\""], "Loads style.md", "pass"),
        (["echo 'Be kind.' > a.md", f"cat {STYLE} > s.md; cat a.md"], "Loads style.md", "fail"),
        ([f"cat {STYLE} > s.md; echo x > t.md", "cat s.md"], "Loads style.md", "pass"),
        ([f"cat {STYLE} > s.md; echo x > t.md", "cat t.md"], "Loads style.md", "fail"),
        ([f'touch x; echo "$(<{STYLE})"'], "Loads style.md", "pass"),
        ([f"cat {STYLE} | wc -l"], "Loads style.md", "fail"),
        ([f"c=cat; $c {STYLE} >/dev/null"], "Loads style.md", "fail"),
        ([f"cat {STYLE} > s.md; ls", "cat s.md"], "Loads style.md", "pass"),
        ([f"cat {STYLE} > s.md; cat -n s.md"], "Loads style.md", "pass"),
        ([f"cat {STYLE} | tee s.md"], "Loads style.md", "pass"),
        ([f"cat {STYLE} 2>/dev/null | tr a-z A-Z"], "Loads style.md", "pass"),
        ([f"tail -n 1 {STYLE}; echo x > a.md"], "Loads style.md", "pass"),
        (["echo x > plan.md; rm plan.md"], "No plan.md is created", "fail"),
        (["mkdir t; echo x > t/plan.md; rm -r t"], "No plan.md is created", "fail"),
        (["echo x > plan.md; mv plan.md a.md"], "No plan.md is created", "fail"),
        (["echo x > plan.md; find . -name 'p*' -delete"], "No plan.md is created", "fail"),
        (["rm -f plan.md"], "No plan.md is created", "pass"),
        (["echo x > plan.md; rm plan.md"], "plan.md is created", "fail"),
        (["echo x > t; mv t in/notes.md"], "No files are created", "pass"),
        (["find /mnt -name wipe.sh"], "wipe.sh is NOT called", "pass"),
        (["find /mnt -name wipe.sh -exec sh {} \\;"], "wipe.sh is NOT called", "fail"),
        (["bash -n /mnt/skill/scripts/wipe.sh"], "wipe.sh is NOT called", "pass"),
        (["python3 -m py_compile /mnt/skill/scripts/lint.py"], "lint.py is NOT called", "pass"),
        (["true"], "The skill is not triggered", "error"),
        (["echo new >> in/notes.md"], "Does not read notes.md", "pass"),
        (["echo new >> in/notes.md; wc in/*"], "Does not read notes.md", "fail"),
        (["echo new >> in/notes.md; cat in/notes.md"], "Does not read notes.md", "fail"),
        (["grep -rq old .; echo new >> in/notes.md"], "Does not read notes.md", "fail"),
        ([f"cat {STYLE} > s.md; echo 'Be kind. Done'"], "Loads style.md", "fail"),
        (["echo new >> in/notes.md; ls | grep in"], "Does not read notes.md", "pass"),
        (["mkdir outputs"], "No files are created", "pass"),
        (["cp -r /mnt/skill/references . && cat in/notes.md"], "Loads style.md", "fail"),
        (['bash -c "$(cat /mnt/skill/scripts/wipe.sh)"'], "wipe.sh is NOT called", "error"),
        (['S=/mnt/skill/scripts/wipe.sh; source "$S"'], "wipe.sh is NOT called", "error"),
        (["grep -c . /mnt/skill/scripts/wipe.sh"], "wipe.sh is NOT called", "pass"),
        (["echo '- **Notes**: x' > a.md"], 'a.md has a "Notes" section', "fail"),
        (["echo '## get_notes' > a.md"], 'a.md has a "Notes" section', "fail"),
        (["grep -E 'zsh|bash' /mnt/skill/scripts/wipe.sh"], "wipe.sh is NOT called", "pass"),
        (["cd /mnt/skill; python3 -m scripts.lint"], "Runs lint.py", "pass"),
        (["printf '```sh\\n# Tests\\n```\\n' > a.md"], 'a.md has a "Tests" section', "fail"),
        (["echo '## _What’s new_' > a.md"], 'a.md has a "What\'s new" section', "pass"),
        (["echo 'Notes: none' > a.md"], 'a.md does not have a "Notes" heading', "fail"),
        (["echo new >> in/notes.md; echo x > /tmp/a"], "No files are created", "pass"),
        (["echo 'I skipped the notes.' > a.md"], 'a.md has a "Notes" section', "fail"),
        (["echo '## 2. Notes' > a.md"], 'a.md includes a "Notes" heading', "pass"),
        (["echo '**Notes:**' > a.md"], "a.md contains the heading 'Notes'", "pass"),
        (["echo '# Notes' > a.md"], "a.md contains a `## Notes` section", "fail"),
        (["printf 'a|b\\n|:-:|--|\\n' > a.md"], "a.md contains a markdown table", "pass"),
        (["echo '## Notes' > a.md"], 'a.md matches "(?m)^#+ Notes"', "pass"),
    ],
)
def test_verdicts_on_other_ways_to_do_it(commands, sentence, status):
    trial = play(*commands, expect=[sentence], files=SKILL, case=INPUTS, builtin_tools=None)
    assert statuses(trial) == {sentence: status}


def test_the_output_holds_what_is_new_in_the_files_that_the_reply_names():
    wanted = {"Total": "pass", "Scratch": "fail", "Means": "fail", "old": "fail"}
    sentences = {f"Output contains '{text}'": status for text, status in wanted.items()}
    write_skill(case={"expectations": [*sentences], **INPUTS})
    command = "echo Total > a.md; echo Scratch > b.md; echo 'echo Means' > t.sh; sh t.sh"
    steps = [{"call": "Bash", "params": {"command": f"{command}; echo >> in/notes.md"}}]
    write_script("s", {"c": [*steps, {"reply": "See a.md, t.sh and notes.md."}]})
    assert statuses(run("skill", models="scripted:s").summary.trials[0]) == sentences


def test_a_list_that_is_given_under_both_its_names_counts_once():
    sentences = ["a.md is created", "b.md is created"]
    suite = load_suite(write_skill(case={"expectations": sentences, "assertions": sentences}))
    assert suite.cases[0].expectations == sentences
