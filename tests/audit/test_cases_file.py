from pathlib import Path

import pytest

from harness.audit.cases_file import CasesFile
from harness.core.errors import HarnessError
from harness.suites.loading import load_suite

ITEM = (0, "expectations", 0)
TWO = ["a_b was called", 'response contains "é: #1"']


def edited(name, text, sentences, item=ITEM):
    Path(name).write_bytes(text.encode())
    return CasesFile(Path(name)).edited({item: sentences})


@pytest.mark.parametrize(
    ("before", "sentences", "after"),
    [
        ('["Is kind" ,"x"]', TWO, '["a_b was called", "response contains \\"é: #1\\"" ,"x"]'),
        ('["Caf\\u00e9"]', ["judge: Café"], '["judge: Caf\\u00e9"]'),
        ('["Caf\\u00e9"]', ["response contains é"], '["response contains \\u00e9"]'),
        (
            '[\r\n\t{"id": 1.50, "text": "Kind"}\r\n]',
            ["a_b was called", "judge: Kind"],
            '[\r\n\t"a_b was called",\r\n\t{"id": 1.50, "text": "judge: Kind"}\r\n]',
        ),
        ('[{"description":"Kind"}]', ["no tools called"], '[{"description":"no tools called"}]'),
    ],
)
def test_json_keeps_its_layout(before, sentences, after):
    whole = '[{{"z": 1e3,  "prompt": "😀", "expectations": {}}}]'
    whole = whole.replace("😀", "x") if "\\u" in before else whole
    assert edited("e.json", whole.format(before), sentences) == whole.format(after)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("before", "sentences", "after"),
    [
        ("\n  - Is kind  # why", ["judge: Is kind"], '\n  - "judge: Is kind"  # why'),
        ("\n  - Is\n    kind", TWO, "\n  - a_b was called\n  - 'response contains \"é: #1\"'"),
        ("\n  - 'It''s kind'", ["judge: It's kind"], "\n  - 'judge: It''s kind'"),
        ("\n  - Says 👨\u200d🔬", ["judge: Says 👨\u200d🔬"], '\n  - "judge: Says 👨\\u200d🔬"'),
        (" [Is kind, x]", ["only a_b, c_d called"], ' ["only a_b, c_d called", x]'),
        (
            "\n  - >  # why\n    Is\n    kind\n\n  - x",
            ["judge: Is kind\n"],
            "\n  - >  # why\n    judge: Is\n    kind\n\n  - x",
        ),
        ("\n  - |-\n    Is\n    kind\n  - x", TWO[:1], "\n  - |-\n    a_b was called\n  - x"),
        (
            "\n  -\n    id: k\n    text: Is kind",
            ["a_b was called", "no tools called"],
            "\n  - a_b was called\n  -\n    id: k\n    text: no tools called",
        ),
    ],
)
def test_yaml_keeps_its_layout_and_comments(before, sentences, after, newline):
    whole = "# Top 😀\n- prompt: é\n  expectations:{}\n  owner: me\n"
    before, after = (whole.format(part).replace("\n", newline) for part in (before, after))
    assert edited("e.yaml", before, sentences) == after


def test_a_lone_sentence_becomes_a_list():
    text = edited("e.yaml", "- expectations: >\n    Kind\n  id: 1\n", ["a b", "c d"], ITEM[:2])
    assert text == '- expectations: ["a b", "c d"]\n  id: 1\n'


def test_an_edit_that_would_reach_other_data_is_refused():
    with pytest.raises(HarnessError, match="more than its sentences"):
        edited("e.yaml", "- expectations: &all [Is kind]\n  tags: *all\n", ["no tools called"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_writing_keeps_the_encoding_the_mode_and_a_link(encoding):
    text, real, link = '[{"prompt": "é", "expectations": ["Kind"]}]', Path("r.json"), Path("e.json")
    real.write_text(text, encoding=encoding)
    real.chmod(0o640)
    link.symlink_to(real)
    file = CasesFile(link)
    file.write(file.edited({ITEM: ["judge: Kind"]}), load_suite(link))
    assert real.read_bytes() == text.replace("Kind", "judge: Kind").encode(encoding)
    assert link.is_symlink() and real.stat().st_mode & 0o777 == 0o640
    assert sorted(Path().iterdir()) == [link, real]


def test_a_file_that_changed_meanwhile_or_would_not_load_is_left_alone():
    path, text = Path("e.json"), '[{"prompt": "p", "expectations": ["Kind"]}]'
    path.write_text(text)
    file, suite = CasesFile(path), load_suite(path)
    with pytest.raises(HarnessError, match="would not load"):
        file.write(text.replace('"Kind"', "3"), suite)
    path.write_text(text + "\n")
    with pytest.raises(HarnessError, match="has changed"):
        file.write(file.edited({ITEM: ["judge: Kind"]}), suite)
    assert path.read_text() == text + "\n"
