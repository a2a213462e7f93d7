"""Everything that can be found wrong with a suite before anything is spent."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness.assertions.grader import Grader
from harness.core.suite import Problem, Suite
from harness.core.text import plural
from harness.core.variables import fill_variables
from harness.documents.locations import Location, SourceFile
from harness.documents.reading import read_document
from harness.mocking.problems import mock_problems
from harness.suites.cases import identities
from harness.suites.file_format import cases_key
from harness.suites.prompts import unfilled_notes
from harness.suites.sentences import sentence_of, written_sentences
from harness.suites.skills import skill_problems

NO_PROMPT = "there is no SKILL.md and no `system` key, so a run would send no system prompt."
EMPTY_PROMPT = "the system prompt's file is empty, apart from any front matter."
_MOST_PROSE_QUOTED = 3


def check_suite(suite: Suite, *, judge_prose: bool = False) -> list[Problem]:
    """Every error and note about a suite. With `judge_prose`, prose is not an error."""
    return problems_in(suite, Grader(suite, judge_prose=judge_prose))


def problems_in(suite: Suite, grader: Grader) -> list[Problem]:
    """The same, for a caller that has more to ask of the suite's grader."""
    grader.read_ahead(suite.cases)
    notes = grader.notes + ([NO_PROMPT] if suite.prompt is None and not suite.needs_skill else [])
    notes += [EMPTY_PROMPT] if suite.prompt is not None and not suite.prompt.strip() else []
    notes += unfilled_notes(suite)
    return [
        *suite.problems,
        *skill_problems(suite),
        *_sentence_problems(suite, grader),
        *mock_problems(suite),
        *_clock_problems(suite),
        *(Problem(where=suite.where, what=note, severity="note") for note in notes),
    ]


def is_prose(problem: Problem) -> bool:
    """Whether it is about an assertion that only a judge can grade."""
    return problem.is_prose and not problem.suggestion


def with_prose_as_one(suite: Suite, problems: list[Problem]) -> list[Problem]:
    """The problems, with many about prose merged into one at the front: they have one remedy."""
    prose = list(filter(is_prose, problems))
    if len(prose) <= _MOST_PROSE_QUOTED:
        return problems
    lines = [
        "Pass --judge MODEL to `run` or `grade`, such as --judge sonnet.",
        "Or pass --rewrite --model MODEL to `check`, to have them reworded.",
        "The first few (`harness check --explain` lists all):",
        *(f"- {problem.what}" for problem in prose[:_MOST_PROSE_QUOTED]),
    ]
    what = f"{plural(len(prose), 'assertion')} are prose, which only a model can grade."
    others = [problem for problem in problems if not is_prose(problem)]
    return [Problem(where=suite.where, what=what, mend="\n  ".join(lines)), *others]


class Reading(NamedTuple):
    """What one of a case's sentences is taken to mean."""

    case: str
    sentence: str
    meaning: str


def sentence_readings(suite: Suite, grader: Grader) -> list[Reading]:
    """The meaning of every sentence that is understood."""
    return [
        Reading(case.name, *pair)
        for case in suite.cases
        for pair in grader.explanations(case).items()
    ]


def _sentence_problems(suite: Suite, grader: Grader) -> list[Problem]:
    broken = [case for case in suite.cases if grader.problems(case)]
    # The file is read again only if there is something to point at.
    places = _sentence_locations(suite.path) if broken else {}
    found: dict[tuple[str, str], Problem] = {}
    for case in broken:
        for sentence in dict.fromkeys(case.expectations):
            location = places.get((str(case.id), sentence)) or places.get((None, sentence))
            for problem in grader.problems(case.model_copy(update={"expectations": [sentence]})):
                where = str(location or problem.where)
                key = where, problem.what
                # A sentence of the suite's own is in every case, but has one place to mend.
                name = None if key in found else case.name
                found[key] = problem.model_copy(update={"where": where, "case": name})
    return list(found.values())


def _sentence_locations(path: Path | None) -> dict[tuple[str | None, str | None], Location]:
    """Where each sentence is written, by case id (None for the suite's own) and sentence."""
    if path is None or not path.is_file():
        return {}
    raw, top = read_document(path), Location(SourceFile(path))
    written = (
        top.each(raw) if isinstance(raw, list) else top.at(key := cases_key(raw)).each(raw.get(key))
    )
    ids = [str(id) for id, _ in identities(written)]
    return {
        (id, sentence_of(item)): location
        for id, (entry, at) in [(None, (raw, top)), *zip(ids, written, strict=True)]
        if isinstance(entry, dict)
        for item, location in written_sentences(
            entry.get("expectations"), entry.get("assertions"), at
        )
    }


def _clock_problems(suite: Suite) -> Iterator[Problem]:
    mend = 'Add "now": "2026-03-28T09:00:00Z" to the suite. The wall clock is never used.'
    clockless = [case for case in suite.cases if case.now is None and case.expectations]
    if told := [c for c in clockless if "{NOW}" in fill_variables(suite.prompt or "", c.vars)]:
        what = f"the system prompt has {{NOW}}, but {told[0].name} has no clock."
        yield Problem(where=suite.where, what=what, mend=mend)
        return
    for case in clockless:
        if any("{NOW}" in message for message in (case.prompt, *case.turns)):
            what = f"a message of {case.name} has {{NOW}}, but the case has no clock."
            yield Problem(where=suite.where, what=what, mend=mend, case=case.name)
