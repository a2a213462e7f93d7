"""Everything that can be found wrong with a suite before anything is spent."""

from collections.abc import Iterator
from functools import cached_property

from harness.assertions.grader import Grader
from harness.core.suite import Case, Problem, Suite
from harness.core.text import display_path
from harness.documents.locations import Location, SourceFile
from harness.documents.reading import read_document
from harness.mocking.problems import mock_problems
from harness.suites.cases import identities
from harness.suites.sentences import sentence_of, written_sentences

NO_PROMPT = "there is no SKILL.md and no `system` key, so a run would send no system prompt."
EMPTY_PROMPT = "the system prompt's file is empty, apart from any front matter."


def check_suite(suite: Suite, *, judge_prose: bool = False) -> list[Problem]:
    where = display_path(suite.path) if suite.path else suite.name
    grader = Grader(suite, judge_prose=judge_prose)
    notes = grader.notes + ([NO_PROMPT] if suite.prompt is None else [])
    notes += [EMPTY_PROMPT] if suite.prompt is not None and not suite.prompt.strip() else []
    return [
        *suite.problems,
        *_sentence_problems(suite, grader),
        *mock_problems(suite),
        *_clock_problems(suite, where),
        *(Problem(where=where, what=note, severity="note") for note in notes),
    ]


def _sentence_problems(suite: Suite, grader: Grader) -> list[Problem]:
    places = _SentencePlaces(suite)
    found: dict[tuple[str, str], Problem] = {}
    for case in suite.cases:
        if not grader.problems(case):
            continue
        for sentence in dict.fromkeys(case.expectations):
            for problem in grader.problems(case.model_copy(update={"expectations": [sentence]})):
                where = places.of(sentence, case) or problem.where
                # A sentence of the suite's own is in every case, but has one place to mend.
                name = None if (where, problem.what) in found else case.name
                found[where, problem.what] = problem.model_copy(
                    update={"where": where, "case": name}
                )
    return list(found.values())


class _SentencePlaces:
    """Where each sentence is written. The file is read again only once one is asked for."""

    def __init__(self, suite: Suite) -> None:
        self._path = suite.path

    def of(self, sentence: str, case: Case) -> str | None:
        location = self._locations.get((str(case.id), sentence)) or self._locations.get(
            (None, sentence)
        )
        return location and str(location)

    @cached_property
    def _locations(self) -> dict[tuple[str | None, str | None], Location]:
        """By case id, which is None for the suite's own, and sentence."""
        if self._path is None or not self._path.is_file():
            return {}
        raw, top = read_document(self._path), Location(SourceFile(self._path))
        written = top.each(raw) if isinstance(raw, list) else top.at("evals").each(raw.get("evals"))
        ids = [str(id) for id, _ in identities(written)]
        return {
            (id, sentence_of(item)): at
            for id, (holder, location) in [(None, (raw, top)), *zip(ids, written, strict=True)]
            if isinstance(holder, dict)
            for item, at in written_sentences(
                holder.get("expectations"), holder.get("assertions"), location
            )
        }


def _clock_problems(suite: Suite, where: str) -> Iterator[Problem]:
    mend = 'Add "now": "2026-03-28T09:00:00Z" to the suite. The wall clock is never used.'
    clockless = [case for case in suite.cases if case.now is None and case.expectations]
    if clockless and "{NOW}" in (suite.prompt or ""):
        what = f"the system prompt has {{NOW}}, but {clockless[0].name} has no clock."
        yield Problem(where=where, what=what, mend=mend)
        return
    for case in clockless:
        if any("{NOW}" in message for message in (case.prompt, *case.turns)):
            what = f"a message of {case.name} has {{NOW}}, but the case has no clock."
            yield Problem(where=where, what=what, mend=mend, case=case.name)
