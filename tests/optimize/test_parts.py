import pytest

from harness.optimize.parts import parts_of, without

PROMPT = """# Title

First, e.g. This one. Second costs $2.50.

<rules>
- One
  goes on.
  - Nested.
- Two.
</rules>

## Code

```sh
# Not a heading. Nor a sentence.

ls
```

| a | b. C |
|---|---|
"""
CODE = "```sh\n# Not a heading. Nor a sentence.\n\nls\n```"
TABLE = "| a | b. C |\n|---|---|"
ITEMS = ["- One\n  goes on.\n  - Nested.", "- Two."]


def texts(prompt, grain=None):
    return [part.text_in(prompt) for part in parts_of(prompt, grain)]


def test_each_grain():
    first, second = "First, e.g. This one.", "Second costs $2.50."
    assert texts(PROMPT) == [f"{first} {second}", *ITEMS, CODE, TABLE]
    assert texts(PROMPT, "sentence") == [first, second, *ITEMS, CODE, TABLE]
    assert texts(PROMPT, "section")[-1] == f"## Code\n\n{CODE}\n\n{TABLE}"


@pytest.mark.parametrize(
    ("prompt", "sentences"),
    [
        ("Be brief. Use ids!\nAsk first", ["Be brief.", "Use ids!", "Ask first"]),
        ("请简短。使用编号。", ["请简短。", "使用编号。"]),
    ],
)
def test_a_prompt_of_one_paragraph_falls_into_sentences(prompt, sentences):
    assert texts(prompt) == sentences


@pytest.mark.parametrize(
    ("cut", "left"),
    [
        ([0], "Two.\n\nThree.\n\n- Four.\n- Five.\n"),
        ([1], "One.\n\nThree.\n\n- Four.\n- Five.\n"),
        ([2, 3], "One. Two.\n\n- Five.\n"),
        ([3, 4], "One. Two.\n\nThree.\n"),
        (range(5), ""),
    ],
)
def test_a_cut_leaves_no_gap(cut, left):
    prompt = "One. Two.\n\nThree.\n\n- Four.\n- Five.\n"
    parts = parts_of(prompt, "sentence")
    assert without(prompt, [parts[index] for index in cut]) == left
