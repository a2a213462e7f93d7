"""What a SKILL.md asks of its client."""

import pytest

from harness.suites.loading import load_suite
from harness.suites.skill_text import skill_notes
from tests.skill_suite import Played, write_skill


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("${CLAUDE_SKILL_DIR}/a {baseDir}/b", "/mnt/skill/a /mnt/skill/b"),
        ("${SKILL_DIR}/a ${OUTPUTS_DIR}/b", "/mnt/skill/a /mnt/work/b"),
        ("${CLAUDE_PLUGIN_ROOT}/skills/notes/a", "/mnt/skill/a"),
        ("${CLAUDE_PLUGIN_ROOT}/skills/notes-2/a", "${CLAUDE_PLUGIN_ROOT}/skills/notes-2/a"),
        ("cat ~/.claude/skills/notes/references/style.md.", "cat /mnt/skill/references/style.md."),
        (
            'cd "$HOME/skills/notes"; ls skills/notes/references/',
            'cd "/mnt/skill"; ls /mnt/skill/references/',
        ),
        ('sh "$ROOT"/.claude/skills/notes/SKILL.md', "sh /mnt/skill/SKILL.md"),
        ('sh "$(git root)/skills/notes/SKILL.md"', 'sh "/mnt/skill/SKILL.md"'),
        ("**${A:-$HOME/.codex}/skills/notes/SKILL.md**", "**/mnt/skill/SKILL.md**"),
        *[
            (text, text)
            for text in (
                "npx skills add a/skills/notes; cp -r skills/notes ~/.claude/skills/notes",
                "Write .claude/skills/notes/<date>.md, as on example.com/skills/notes/SKILL.md",
                "Save .claude/skills/notes/state.json",
                "Read skills/notes-two/references/style.md, or skills/notes.md",
                'See https://example.com/skills/notes/SKILL.md or "$A"/skills/notes',
            )
        ],
        ("Fix $ARGUMENTS, $ARGUMENTS[0]", r"Fix \1 {baseDir}, $ARGUMENTS[0]"),
    ],
)
def test_variables_are_filled_in_the_skill_and_not_in_the_message(written, sent):
    message = r"/notes \1 {baseDir}"
    folder = write_skill({"SKILL.md": f"---\nname: notes\n---\n{written}"}, {"prompt": message})
    trial = Played(folder).trial
    assert (trial.prompt, trial.user_messages) == (sent, [message])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Run `jira view <key> --json | jq .a`.", "runs jira,"),
        ("Run `python ${CLAUDE_SKILL_DIR}/scripts/a.py`.", "runs python,"),
        ("1. Do:\n   ```bash\n   cd a && go vet\n   npm test\n   ```", "runs go and npm,"),
        ("---\nallowed-tools: Bash(git diff:*), Bash(ls *), Read\n---\nGo.", "runs git,"),
        ("Status: !`ls` in ${CLAUDE_PLUGIN_ROOT}/bin", "!`ls` and ${CLAUDE_PLUGIN_ROOT}."),
        ("Run `gh pr list --json a` and `grep -r a`. Set `status: open` in `a b.md`.", None),
        ("```python\nimport os\n```\nand\n```\nfoo --bar\n```", None),
    ],
)
def test_what_a_trial_would_lack_is_noted(text, words):
    suite = load_suite(write_skill({"SKILL.md": text}, commands={"gh": {"returns": 1}}))
    assert [words in note.what for note in skill_notes(suite)] == ([True] if words else [])


def test_check_gives_the_note_and_still_passes(harness):
    done = harness("check", write_skill({"SKILL.md": "Run `gh pr list --json a`."}))
    assert (done.returncode, "the skill runs gh," in done.stdout) == (0, True)
