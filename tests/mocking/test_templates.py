import pytest

from harness.core.errors import TemplateError
from harness.core.suite import Case
from harness.templates.clock import clock_values
from harness.templates.render import render

# The clocks in London go forward that night.
CASE = Case(id=1, name="c", prompt="", now="2026-03-28T09:00:00Z", timezone="Europe/London")
PARAMS = {"items": [1, 2], "n": 3, "text": "a b", "digits": "007", "on": True, "big": 10**9}
NAMES = {"params": PARAMS} | clock_values(CASE)


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("{{ params.items }}", [1, 2]),
        ("{{ params.digits }}", "007"),
        ("{{ params.n * 2 }}\n", 6),
        ("{{ params.n }}{{ params.n }}", "33"),
        ("{{ params.on }} {{ params.items }}", "true [1, 2]"),
        ("{{ params.missing }}", None),
        ("{{ params.keys }}", None),
        ("{{ params.missing.deeper.upper() }}", None),
        ("{{ (params.missing * 2) | round(2) }}", None),
        ("{{ params.missing > 2 }}", False),
        ("Hi {{ params.missing }}!", "Hi !"),
        ("{{ params.missing | default('x') }}", "x"),
        ("{{ params.get('missing', 4) }}", 4),
        ("{{ params.items | map('string') }}", ["1", "2"]),
        ("{{ params.text.replace(' ', '-').upper() }}", "A-B"),
        ("{{ '%.2f' | format(params.n) }} {{ '%03d' % params.n }}", "3.00 003"),
        ("{% for n in params.items %}{{ loop.index }}:{{ n }} {% endfor %}", "1:1 2:2 "),
        ("{{ now }}", "2026-03-28T09:00:00Z"),
        ("{{ now + days(1) }}", "2026-03-29T09:00:00+01:00"),
        ("{{ now + hours(24) }}", "2026-03-29T10:00:00+01:00"),
        ("by {{ (now - weeks(1)).date() }}", "by 2026-03-21"),
        ("{{ time('2026-07-01T10:00') + minutes(30) }}", "2026-07-01T10:30:00+01:00"),
        ("{{ time(params.missing) + days(1) }}", None),
        ("{{ time(params.text) + days(1) }}", None),
        ("{{ params.text.__class__ }}", None),
        ("{{ days.__globals__ }}", None),
        ({"a": ["{{ params.n }}", "{#1}", 5]}, {"a": [3, "{#1}", 5]}),
    ],
)
def test_rendering(template, expected):
    result = render(template, NAMES)
    assert (result, type(result)) == (expected, type(expected))


def test_what_the_model_sends_stays_text():
    sent = {"title": "{{ 7 * 7 }}"}
    assert render(["{{ params }}", "a {{ params.title }}"], {"params": sent}) == [
        sent,
        "a {{ 7 * 7 }}",
    ]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("{{ 'a' * 10**8 }}", "limit"),
        ("{{ params.big * [0] }}", "limit"),
        ("{{ [[0] * 2000] * 2000 }}", "limit"),
        ("{{ 9 ** params.big }}", "limit"),
        ("{{ range(params.big) }}", "limit"),
        ("{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}", "limit"),
        ("{% for a in range(2000) %}{{ 'a' * 1000 }}{% endfor %}", "limit"),
        ("{{ '%999999999d' % 1 }}", "limit"),
        ("{{ ('a' * 9999) | replace('a', 'b' * 9999) }}", "limit"),
        ("{{ range(9999) | join('b' * 9999) }}", "limit"),
        ("{{ 'a'.ljust(params.big) }}", "ljust is not available"),
        ("{{ 'a' | center(params.big) }}", "No filter named 'center'"),
        ("{{ params.items.append(1) }}", "append is not available"),
        ("{{ parms.n }}", "Did you mean params?"),
        ("{{ params.n ", "malformed"),
        ("{{ days }}", "not a JSON value"),
        ("{{ " + "(" * 500 + "1" + ")" * 500 + " }}", "nested too deeply"),
    ],
    ids=lambda text: text[:40],
)
def test_refusals(template, message):
    with pytest.raises(TemplateError, match=message):
        render(template, NAMES)


def test_the_wall_clock_is_never_used():
    with pytest.raises(TemplateError, match="sets no clock"):
        render("{{ now }}", clock_values(Case(id=1, name="c", prompt="")))


@pytest.mark.parametrize("template", ["{{ params.missing }}", "a {{ params.missing }}"])
def test_a_strict_template_names_what_is_missing(template):
    with pytest.raises(TemplateError, match="missing"):
        render(template, NAMES, strict=True)
