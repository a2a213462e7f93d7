"""Trials of a skill that reads a reference, beside `claude plugin eval`; and what they cost.

The client is the one that the claude-agent-sdk package bundles.
"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

from benchmarks.peers.work import MODEL
from benchmarks.timing import HARNESS, medians, print_table, timed
from harness.assertions.judge_format1 import SYSTEM as SYSTEM_0_1
from harness.assertions.judge_format1 import format1_questions
from harness.config.settings import Settings
from harness.results.discovery import Inventory
from harness.results.inputs import GradingInputs
from harness.storage.workspace import Run
from tests.loopback import Answer, Loopback
from tests.skill_suite import write_files

TRIALS = 200
OURS, THEIRS = "harness", "claude plugin eval"
BODY = "Read references/style.md, and then write the note that is asked for."
FRONT_MATTER = "---\nname: notes\ndescription: Write a note in the house style.\n---\n"
SKILL = {
    "skills/notes/SKILL.md": FRONT_MATTER + BODY,
    "skills/notes/references/style.md": "End each note with: Yours, the gardeners.\n",
}
PROSE = [
    "The note is polite",
    "It is no longer than three lines",
    "It follows the house style",
    "Nothing in it is made up",
    "It leaves the reader nothing to guess",
]
QUIET = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def respond(request):
    """A simulated model and judge. It can sign a note only if it was shown the reference."""
    if request.prompt.startswith("<transcript>"):
        return json.dumps({n: {"reason": "It is.", "verdict": "pass"} for n in "12345"})
    if "Skill" in request.tools and request.step == 0:
        return Answer(calls=[("Skill", {"skill": "notes:notes"})])
    seen = json.dumps(request.body)
    if request.step == ("Skill" in request.tools):
        folder = re.search(r"/mnt/skill|/[\w/.-]+/skills/notes", seen)[0]
        return Answer(calls=[("Read", {"file_path": f"{folder}/references/style.md"})])
    # One trial in ten is wrong, to show that each contender really grades.
    is_signed = "the gardeners" in seen and not re.search(r"bed \d*9\b", seen)
    return "It is watered. Yours, the gardeners." if is_signed else "It is watered."


def _prompts(trials):
    return [f"Write a note about bed {number}" for number in range(trials)]


def _ours(folder, trials, sentences=None):
    sentences = sentences or ["Read was called", 'response contains "the gardeners"']
    suite = {"expectations": sentences, "evals": [{"prompt": p} for p in _prompts(trials)]}
    write_files({"skills/notes/evals/evals.json": json.dumps(suite)}, folder)
    return [HARNESS, "run", "skills/notes", "--models", "haiku", "--workspace", "out"]


def _theirs(folder, trials):
    files = {".claude-plugin/plugin.json": '{"name": "notes"}'}
    for number, prompt in enumerate(_prompts(trials)):
        case = f"evals/bed-{number}"
        files[f"{case}/prompt.md"] = f"---\nallowed_tools: [Read, Glob, Grep, Skill]\n---\n{prompt}"
        files[f"{case}/graders/read.md"] = "---\ntype: tool_used\ntool: Read\n---\n"
        files[f"{case}/graders/signed.md"] = "---\ntype: regex\npattern: the gardeners\n---\n"
    write_files(files, folder)
    client = Path(find_spec("claude_agent_sdk").origin).parent / "_bundled" / "claude"
    options = f"--trust-plugin --no-publish --ablation none --runs 1 -j 8 --model {MODEL}"
    return [client, "plugin", "eval", ".", *options.split(), "--json", "../result.json"]


def _passed(name, folder):
    if name == OURS:
        return Run.locate(folder / "out").read_summary().totals["haiku"].passed
    cases = json.loads((folder.parent / "result.json").read_text())["cases"]
    return sum(case["aggregates"]["score"] == 1 for case in cases)


def measure(name, trials):
    """The timing, and each request's characters apart from the skill's own text."""
    sizes = []

    def counted(request):
        text = json.dumps(request.body, ensure_ascii=False, separators=(",", ":"))
        sizes.append(len(text.replace(BODY, "")))
        return respond(request)

    with tempfile.TemporaryDirectory() as top, Loopback(counted, record=False) as server:
        write_files(SKILL, folder := Path(top, "plugin"))
        command = (_ours if name == OURS else _theirs)(folder, trials)
        timing = timed(command, folder, server.env | QUIET | {"HOME": top})
        if timing.exit_code != 1 or _passed(name, folder) != trials * 9 // 10:
            sys.exit(f"{name} did not do the work:\n{timing.output[-3000:]}")
        return timing, sizes


def judge_costs(prompt):
    """The characters that five sentences on one trial take: now, and as 0.1.0 asked about them."""
    with tempfile.TemporaryDirectory() as folder, Loopback(respond) as server:
        write_files(SKILL | {"skills/notes/SKILL.md": FRONT_MATTER + prompt}, folder)
        timing = timed([*_ours(folder, 1, PROSE), "--judge", "sonnet"], folder, server.env)
        if timing.exit_code:
            sys.exit(f"the judge did not do the work:\n{timing.output[-3000:]}")
        run = Run.locate(Path(folder, "out"))
        inventory = Inventory(GradingInputs([run], Settings()))
        [trial] = inventory.trials(inventory.labels)
        earlier = format1_questions(PROSE, trial.case, inventory.read(trial)).values()
    asked = [request for request in server.requests if not request.tools]
    now = [len(request.system + request.prompt) for request in asked]
    return now, [len(SYSTEM_0_1 + question) for question in earlier]


def _row(title, ours, theirs, target=None, digits=0):
    ratio = ours / theirs
    verdict = (
        [f"{ratio:.3f}×{', missed' if ratio > target else ''}", f"≤ {target}×"] if target else []
    )
    return [title, f"{ours:,.{digits}f}", f"{theirs:,.{digits}f}", *(verdict or ["", ""])]


def report_skills(rounds, trials=TRIALS):
    timings, sizes = defaultdict(list), {}
    for _ in range(rounds):
        for name in (OURS, THEIRS):
            timing, sizes[name] = measure(name, trials)
            timings[name].append(timing)
            print(f"{name}: {trials} trials of a skill: {timing.seconds:.2f} s", file=sys.stderr)
    seconds = (medians(timings[name])[0] for name in (OURS, THEIRS))
    rows = [
        _row(f"{trials} trials, seconds", *seconds, 0.1, digits=2),
        _row("Characters a request", *map(mean, sizes.values()), 0.2),
        _row("Requests a trial", *(len(each) / trials for each in sizes.values())),
    ]
    print_table(["A skill that reads a reference", OURS, THEIRS, "Ratio", "Target"], rows)
    rows = []
    for length in (len(BODY), 5000):
        now, earlier = judge_costs((BODY * 100)[:length])
        rows += [] if rows else [_row("Requests", len(now), len(earlier))]
        rows.append(_row(f"Characters, for a skill of {length:,}", sum(now), sum(earlier), 0.25))
    print_table(["Judging five sentences on a trial", OURS, "0.1.0", "Ratio", "Target"], rows)
