from tests.optimize.desk import SKILL, Simulated, ablated, down_on, prompt, slipping, write_suite


def noticed(ablation):
    return [(part.outcome, [delta.case for delta in part.noticed_by]) for part in ablation.parts]


def test_each_part_is_tied_to_the_cases_that_notice_it_despite_noise():
    write_suite(prompt(1, 2, 9))
    ablation = ablated({"m": Simulated(slipping(0.1))})
    assert noticed(ablation) == [
        ("unnoticed", []),
        ("noticed", ["topic-1"]),
        ("noticed", ["topic-2"]),
        ("unnoticed", []),
    ]
    lines = SKILL.read_text().split("\n")
    assert all(lines[part.line - 1] == part.text for part in ablation.parts)
    assert "topic-3" in ablation.notes[0]


def test_a_part_with_errors_is_undecided_and_the_others_go_on():
    write_suite(prompt(1, 9, 2))
    ablation = ablated({"m": Simulated(down_on(["t1.\n- Heed t2", "number 1"]))})
    assert [outcome for outcome, _ in noticed(ablation)] == [
        "unnoticed",
        "noticed",
        "unknown",
        "noticed",
    ]
    assert "fell over" in ablation.error
