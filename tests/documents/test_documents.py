import json

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness.core.errors import HarnessError
from harness.documents.reading import MAX_DOCUMENT_BYTES, lines_of, read_document
from harness.documents.yaml_data import dump_yaml
from harness.jsondata.values import MAX_DEPTH


@pytest.fixture
def save(tmp_path):
    def save(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


def refusal(path):
    with pytest.raises(HarnessError) as caught:
        read_document(path)
    return str(caught.value)


@pytest.mark.parametrize(
    "text",
    ["2026-03-28", "2026-03-28T09:00:00Z", "NO", "on", "12:30", "02134", "+4420", "12e345", "-"],
)
def test_yaml_keeps_lookalikes_as_text(save, text):
    assert read_document(save("a.yaml", f"a: {{b: {text}, c: 1}}")) == {"a": {"b": text, "c": 1}}


def test_yaml_gives_json_values_and_text_keys(save):
    text = "1: [3, -1.5, 1e3, true, ~, '3', !!str 4, http://a.example/b?c]\nno:\n"
    values = [3, -1.5, 1000.0, True, None, "3", "4", "http://a.example/b?c"]
    assert json.dumps(read_document(save("a.yml", text))) == json.dumps({"1": values, "no": None})


def test_aliases_are_copies_and_merges_yield_to_own_keys(save):
    document = read_document(save("a.yaml", "a: &x {n: [1], m: 2}\nb: *x\nc: {m: 3, <<: *x}\n"))
    document["a"]["n"].append(2)
    assert document["b"] == {"n": [1], "m": 2}
    assert document["c"] == {"n": [1], "m": 3}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a.json", "a.YAML"])
def test_ways_of_saving_make_no_difference(save, name, encoding):
    path = save(name, '\r\n{"é":\r\n  "日本語"}\r\n\r\n', encoding)
    assert read_document(path) == {"é": "日本語"}


@pytest.mark.parametrize(
    ("name", "text", "where", "words"),
    [
        ("a.json", '{"a": 1\n "b": 2}', "a.json:2:2", "missing comma"),
        ("a.json", '{"a": [1,\n]}', "a.json:", "Remove the comma"),
        ("a.json", '{\n// why\n"a": 1}', "a.json:2:1", "no comments"),
        ("a.json", "{“a”: 1}", "a.json:1:2", "straight double quotes"),
        ("a.json", '{"a": [1', "a.json:1:9", "ends early"),
        ("a.json", "```json\n{}\n```", "a.json", "Markdown fence"),
        ("a.json", "", "a.json:1:1", "empty"),
        ("a.json", '[{"a": 1},\n{"a": 1,\n"a": 2}]', "a.json:3", "twice, here and on line 2"),
        ("a.json", '{"a":\nNaN}', "a.json:2", "NaN is not valid"),
        ("a.json", "1" * 5000, "a.json", "too long"),
        ("a.yaml", "a: 1\nb: 2\na: 3", "a.yaml:3:1", "twice"),
        ("a.yaml", "a:\n\t- b", "a.yaml:2:1", "Indent with spaces"),
        ("a.yaml", "a: 1\nb: {{ params.b }}", "a.yaml:2:5", "Put quotes"),
        ("a.yaml", "a: !include b.yaml", "a.yaml:1:4", "!include"),
        ("a.yaml", "a: &x [*x]", "a.yaml:1:8", "no anchor"),
        ("a.yaml", "a: 1\n---\nb: 2", "a.yaml:3:1", "second document"),
        ("a.yaml", "a: 1\nb: \x1b", "a.yaml:2", "U+001B"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_broken_input_is_placed_and_explained(save, name, text, where, words):
    message = refusal(save(name, text))
    assert message.startswith(where)
    assert words in message


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_nesting_has_a_limit(save, name):
    assert read_document(save(name, "[" * MAX_DEPTH + "]" * MAX_DEPTH))
    for depth in (MAX_DEPTH + 1, 100_000):
        assert f"limit of {MAX_DEPTH} levels" in refusal(save(name, "[" * depth + "]" * depth))


def test_aliases_have_a_limit(save):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    assert "aliases expand past" in refusal(save("a.yaml", "\n".join(["a0: &a0 x", *levels])))


def test_aliases_cannot_pass_the_nesting_limit(save):
    levels = [f"a{n}: &a{n} [*a{n - 1}]" for n in range(1, 2000)]
    assert "nesting" in refusal(save("a.yaml", "\n".join(["a0: &a0 x", *levels])))


def test_size_has_a_limit(save):
    with open(path := save("a.json", ""), "wb") as file:
        file.truncate(MAX_DOCUMENT_BYTES + 1)
    assert "limit of 64 MB" in refusal(path)


@pytest.mark.parametrize("name", ["a.json", "a.yaml"])
def test_lines_are_found_for_places(save, name):
    lines = lines_of(save(name, '{"a": [\n{"b": "]\\"{"},\n[],\n{"c": 1}],\n"d": 2}'))
    assert [lines[place] for place in [("a", 0, "b"), ("a", 1), ("a", 2, "c"), ("d",)]] == [
        2,
        3,
        4,
        5,
    ]


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text("ab é:#-'\"\n[", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab:", max_size=3), inner),
    max_leaves=8,
)


@settings(max_examples=40)
@given(VALUES)
@example(["1e3", "NO", "02134", 1e-7, 2.5])
def test_what_was_dumped_reads_back(tmp_path_factory, value):
    folder = tmp_path_factory.mktemp("dumped")
    for name, text in (("a.json", json.dumps(value)), ("a.yaml", dump_yaml(value))):
        (folder / name).write_text(text, encoding="utf-8")
        assert read_document(folder / name) == value


def test_a_hash_that_would_cut_a_sentence_short_is_refused(tmp_path):
    path = tmp_path / "evals.yaml"
    path.write_text("- é is a  # a comment\n- 'é is #1'\n- word #comment\n", encoding="utf-8")
    assert read_document(path) == ["é is a", "é is #1", "word"]
    path.write_text("- fine\n- é contains Order #123\n", encoding="utf-8")
    with pytest.raises(HarnessError, match=r"evals.yaml:2:3: YAML would drop #123"):
        read_document(path)
