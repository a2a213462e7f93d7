"""The page in a browser."""

import pytest
from playwright.sync_api import expect

from harness import grade
from harness.core.files import encode
from harness.core.spending import Price
from harness.core.trace import ToolCall, UserMessage
from harness.reporting.html.page import render_html
from tests.reporting.html.locators import cell, names, overflow
from tests.reporting.recorded import (
    BROKEN,
    HUGE,
    RIGHT,
    WRONG,
    case,
    hostile_run,
    mixed_run,
    record,
    task,
)


def test_a_click_sets_two_conversations_side_by_side(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"))
    expect(page.locator("#totals tbody th")).to_contain_text(["no model was called"] * 2)
    cell(page, "flakes", "shaky").click()
    expect(page.locator("#case-title")).to_have_text("flakes")
    expect(page.locator(".outcome")).to_have_text(["✕ fail", "✓ pass"])
    left, right = page.locator(".call").all()
    expect(left.locator("mark.wrong")).to_have_text('"mem-002"')
    expect(left.locator("li.fail")).to_contain_text("create_task assignee_id is mem-001")
    expect(right.locator("mark")).to_have_text('"mem-001"')
    assert left.bounding_box()["y"] == right.bounding_box()["y"]

    page.get_by_label("First sample").select_option(label="Sample 1: pass")
    expect(page.locator("#sides mark")).to_have_count(0)


@pytest.mark.slow
def test_the_address_holds_the_whole_view(visit, tmp_path):
    graded = mixed_run(tmp_path / "runs")
    page = visit(graded)
    page.get_by_label("Outcome").select_option("troubled")
    names(page).filter(has_text="flakes").click()
    expect(page.locator(".outcome")).to_have_text(["✕ fail", "✓ pass"])
    page.get_by_label("First sample").select_option(label="Sample 1: pass")
    page.get_by_label("Search cases").fill("ak")
    page.locator("#theme").click()
    link, shown = page.evaluate("location.hash"), names(page).all_inner_texts()
    cell(page, "breaks", "shaky").click()
    expect(page.locator("#case-title")).to_have_text("breaks")
    page.evaluate("history.back()")
    expect(page.locator("#case-title")).to_have_text("flakes")
    page.reload()
    for tab in (page, visit(graded, link=link)):
        expect(tab.locator("#case-title")).to_have_text("flakes")
        expect(tab.locator(".outcome")).to_have_text(["✓ pass", "✓ pass"])
        expect(names(tab)).to_have_text(shown)
        expect(tab.locator("#theme")).to_have_text("Dark theme")
    expect(visit(graded, link="#case=gone").get_by_role("alert")).to_contain_text("called gone")


@pytest.mark.slow
def test_a_filter_opens_the_trial_that_it_matched(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"), link="#outcome=errors")
    cell(page, "fails-and-breaks", "shaky").click()
    expect(page.locator(".outcome").first).to_have_text("! error")


@pytest.mark.slow
def test_a_kind_of_failure_opens_a_sample_that_has_it(visit, tmp_path):
    plays = {"m": lambda _, sample: [[], WRONG][sample - 1]}
    page = visit(record(tmp_path / "runs", [case("a")], plays, samples=2))
    kinds = page.get_by_label("Kind of failure")
    about_value = kinds.locator("option", has_text="assignee_id").get_attribute("value")
    kinds.select_option(about_value)
    expect(page.locator("#sample-0 option:checked")).to_have_text("Sample 2: fail")


@pytest.mark.slow
def test_the_same_call_in_another_turn_has_a_row_of_its_own(visit, tmp_path):
    more = UserMessage(text="And now?")
    plays = {"early": lambda *_: [*RIGHT, more], "late": lambda *_: [more, *RIGHT]}
    page = visit(record(tmp_path / "runs", [case("a")], plays))
    early, late = (call.bounding_box() for call in page.locator(".call").all())
    assert early["y"] < page.get_by_text("User, turn 2").bounding_box()["y"] < late["y"]


@pytest.mark.slow
def test_on_a_phone_a_late_failure_comes_first_and_the_keys_scroll(visit, tmp_path):
    notes = [ToolCall(tool="send_note", params={"n": n}) for n in range(20)]
    long = [task(assignee_id="mem-002", **{f"key{n}": n for n in range(5)})]
    graded = record(tmp_path / "runs", [case("a")], {"m": lambda *_: [*notes, *long, *notes]})
    page = visit(graded, width=390)
    names(page).click()
    expect(page.locator("#sides li.fail")).to_be_in_viewport(ratio=1)
    page.keyboard.press("PageDown")
    page.keyboard.press("End")
    expect(page.locator("#sides .reply")).to_be_in_viewport()


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 390])
def test_every_figure_and_a_whole_long_name_are_on_screen(visit, tmp_path, width):
    name = "a-reminder-for-each-member-of-the-family-before-the-summer-holiday"
    plays = {f"model-{n}@a-prompt-with-a-long-name": lambda *_: RIGHT for n in range(3)}
    prices = dict.fromkeys(plays, Price(input=1, output=5))
    folder = record(tmp_path / "runs", [case(name)], plays, samples=3, prices=prices).run.folder
    page = visit(grade(folder, report_k=[1, 2, 3]), width)
    assert [overflow(page, part) for part in ("html", ".sideways", "#scroller")] == [0, 0, 0]
    expect(page.locator('td[data-title="Cost"]')).to_have_text(["$0.0045"] * 3)
    assert overflow(page, "#heatmap tbody th div") == 0


@pytest.mark.slow
def test_the_trend_has_its_figures_for_the_keyboard_and_marks_new_assertions(visit, tmp_path):
    record(tmp_path / "runs", [case("a")], {"m": lambda *_: WRONG})
    edited = [case("a", expectations=["create_task was called"])]
    page = visit(record(tmp_path / "runs", edited, {"m": lambda *_: WRONG}))
    page.locator("#trend summary").press("Enter")
    expect(page.locator("#trend li", has_text="iteration 2: 100%")).to_be_visible()
    expect(page.locator("#trend .divider")).to_have_count(1)


@pytest.mark.slow
def test_the_open_case_outlasts_a_change_of_width(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"), link="#case=tolerated")
    for width, frame in ((700, "#detail:modal"), (1400, ".docked #detail")):
        page.set_viewport_size({"width": width, "height": 900})
        expect(page.locator(f"{frame} #case-title bdi")).to_have_text("tolerated")
        expect(page.locator(frame)).to_be_visible()


@pytest.mark.slow
def test_back_closes_a_case_on_a_phone(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"), width=390)
    cell(page, "flakes", "shaky").click()
    expect(page.locator("#sides li.fail").first).to_be_in_viewport()
    expect(page.locator("#sides")).to_be_focused()
    page.evaluate("history.back()")
    expect(page.locator("#detail")).to_be_hidden()


@pytest.mark.slow
def test_an_error_is_never_shown_as_a_pass_or_a_fail(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"))
    expect(cell(page, "breaks", "shaky")).to_have_text("!error")
    expect(cell(page, "passes-and-breaks", "shaky")).to_have_class("cell error")
    expect(cell(page, "fails-and-breaks", "shaky")).to_have_text("✕0/11 err")
    expect(page.locator("#totals")).to_contain_text("5/10 (4 errors)")
    expect(page.locator("#cost .hollow")).to_have_count(1)
    cell(page, "breaks", "shaky").click()
    expect(page.locator("#sides li.error")).to_contain_text("the API is overloaded")
    expect(page.locator("#sides .fail, #sides .gap")).to_have_count(0)


@pytest.mark.slow
def test_hostile_text_stays_text(visit, tmp_path):
    page = visit(hostile_run(tmp_path / "runs"))
    cell(page, "__proto__", "<i>m").click()
    sides = page.locator("#sides")
    for text in (
        "</script><script>",
        r"\u202egnp.exe",
        r"\ud83d",
        "{{ 7 * 7 }}",
        "__proto__.pwned",
    ):
        expect(sides).to_contain_text(text)
    expect(sides.locator("mark:not(.wrong)")).to_contain_text([str(HUGE), str(HUGE - 1)])
    page.get_by_label("Tag").select_option("__proto__")
    expect(names(page)).to_have_text(["__proto__"])
    page.get_by_label("Tag").select_option("")
    cell(page, "<b>x</b> | `a` @octocat", "<i>m").click()
    expect(page.locator("#case-expected")).to_have_text("Expected: <b>bold</b>")
    expect(page.locator("#totals")).to_contain_text("<i>m</i>@v2.io")
    assert page.locator("img").count() == 0
    assert page.evaluate("window.pwned ?? {}.pwned") is None


@pytest.mark.slow
def test_the_policy_stops_any_other_script(browser, tmp_path):
    planted = "<script>document.title = 'ran'</script></body>"
    text = render_html(mixed_run(tmp_path / "runs")).replace("</body>", planted)
    (tmp_path / "report.html").write_bytes(encode(text))
    with browser.new_page() as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.title() == "chores · iteration-1"


@pytest.mark.slow
def test_search_and_filters(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"))
    page.get_by_label("Order").select_option("suite")
    failing = ["fails", "flakes", "fails-and-breaks"]
    for outcome, expected in {
        "errors": ["breaks", "passes-and-breaks", "fails-and-breaks"],
        "differing": failing,
        "flaky": ["flakes"],
        "passing": ["passes", "tolerated"],
    }.items():
        page.get_by_label("Outcome").select_option(outcome)
        expect(names(page)).to_have_text(expected)
    page.get_by_label("Outcome").select_option("all")
    page.get_by_label("Kind of failure").select_option(index=1)
    expect(names(page)).to_have_text([*failing, "tolerated"])
    expect(page.locator("#advice")).to_contain_text("assignee_id")
    page.get_by_label("Search cases").fill("OVERLOADED mem-002")
    expect(page.locator("#count")).to_have_text("1 of 7 cases")
    expect(page.locator("#case-title")).to_have_text("fails-and-breaks")
    page.get_by_label("Search cases").fill("(no such thing")
    expect(page.get_by_text("No case matches.")).to_be_visible()
    expect(page.locator("#detail")).to_be_hidden()


@pytest.mark.slow
@pytest.mark.parametrize("width", [1400, 800])
def test_the_keyboard_is_enough(visit, tmp_path, width):
    page = visit(mixed_run(tmp_path / "runs"), width)
    page.keyboard.type("/flakes")
    for key in ("Enter", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#case-title")).to_have_text("flakes")
    expect(page.locator("#sides")).to_be_focused()
    for _ in range(2):
        page.keyboard.press("Tab")
    expect(page.get_by_label("First sample")).to_be_focused()
    page.keyboard.press("ArrowUp")
    expect(page.locator(".outcome").first).to_have_text("✓ pass")
    page.keyboard.press("Escape")
    expect(cell(page, "flakes", "shaky")).to_be_focused()


@pytest.mark.slow
def test_a_dropped_call_leaves_a_gap_and_a_link_opens_its_case(visit, tmp_path):
    note = ToolCall(tool="send_note", params={})
    plays = {"full": lambda *_: [note, *RIGHT], "lazy": lambda *_: RIGHT}
    graded = record(tmp_path / "runs", [case("a"), case("b c")], plays)
    page = visit(graded, link="#case=b+c&model=lazy+(scripted)")
    expect(page.locator("#case-title")).to_have_text("b c")
    rows = page.locator(".row:has(.call)")
    expect(rows.first.locator(".side")).to_contain_text(["No matching call", "send_note"])
    expect(rows.last.locator("h3")).to_have_text(["create_task"] * 2)


@pytest.mark.slow
def test_charts_place_models_by_cost_and_keep_unknown_apart_from_free(visit, tmp_path):
    plays = {name: lambda *_: RIGHT for name in ("dear", "free", "unpriced")}
    plays |= {"cheap": lambda *_: WRONG, "down": lambda *_: BROKEN}
    dollars = {"dear": 10, "cheap": 1, "free": 0}
    prices = {name: Price(input=price, output=0) for name, price in dollars.items()}
    record(tmp_path / "runs", [case("a")], plays)
    page = visit(record(tmp_path / "runs", [case("a")], plays, prices=prices))
    dear, free, unpriced, cheap = (m.bounding_box() for m in page.locator("#cost .marker").all())
    assert free["x"] < cheap["x"] < dear["x"] < unpriced["x"]
    assert dear["y"] < cheap["y"]
    expect(page.locator("#cost .marker title")).to_contain_text(["$1.00", "cost unknown"])
    expect(page.locator("#cost figcaption")).to_contain_text("No graded trial: down")
    expect(page.locator("#trend .marker")).to_have_count(8)


@pytest.mark.slow
def test_the_theme_follows_the_system_until_it_is_switched(visit, tmp_path):
    page = visit(mixed_run(tmp_path / "runs"))
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 19, 22)")
    page.get_by_role("button", name="Light theme").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(247, 247, 245)")


@pytest.mark.slow
def test_a_narrow_screen_never_scrolls_sideways(visit, tmp_path):
    page = visit(hostile_run(tmp_path / "runs"), width=360)
    assert overflow(page, "html") == 0
    cell(page, "__proto__", "<i>m").click()
    expect(page.locator(".call").first).to_be_visible()
    assert overflow(page, "#sides") == 0
    page.get_by_role("button", name="Close").click()
    expect(page.locator("#detail")).to_be_hidden()


@pytest.mark.slow
def test_ten_thousand_trials_make_a_small_page_with_every_case_in_reach(visit, tmp_path):
    cases = [case(f"case-{number}") for number in range(1000)]
    plays = {"a": lambda *_: RIGHT, "b": lambda name, _: WRONG if name == "case-777" else RIGHT}
    page = visit(record(tmp_path / "runs", cases, plays, samples=5))
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
    assert names(page).count() < 300
    expect(page.locator("#sides .message.user")).to_contain_text("Please do case-777.")
    page.locator(".cell").first.press("Control+End")
    page.keyboard.press("Enter")
    expect(page.locator("#sides .message.user")).to_contain_text("Please do case-999.")
    page.reload()
    expect(cell(page, "case-999", "b")).to_be_in_viewport()
