"""`harness check --rewrite`: a suite's prose becomes sentences of the language, or `judge:`."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness.assertions.grader import Grader
from harness.audit import translate
from harness.audit.cases_file import JUDGE, CasesFile, TextSpan
from harness.audit.findings import Rewording, Rewrite
from harness.audit.questions import ask_once
from harness.core.asking import UnusableReplyError
from harness.core.errors import TrialError
from harness.core.model import ChatConfig
from harness.core.results import ModelIdentity
from harness.core.suite import Case, Suite
from harness.core.text import display_path, plural
from harness.documents.locations import Location, SourceFile
from harness.documents.reading import DocumentPath
from harness.runner.runner import Runner
from harness.scheduling.pool import run_concurrently
from harness.scheduling.retry import ScheduledModel
from harness.storage.workspace import Workspace
from harness.suites.file_format import cases_key
from harness.suites.sentences import sentence_of, written_sentences


@dataclass
class Prose:
    """One piece of the file. It has several places where aliases or a twin list repeat it."""

    rewording: Rewording
    places: list[DocumentPath] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    # Its object has to stay, since the loader reads its other keys as part of the prose.
    stays: bool = False


class Rewriter:
    """Finds a suite's prose, proposes a diff for it, and on request applies that diff."""

    def __init__(self, suite: Suite) -> None:
        assert suite.path, "a snapshot has no file to edit"
        self._suite = suite
        self._file = CasesFile(suite.path)
        self._screen = translate.Screen(suite)
        self._prose = self._find_prose()
        self._edited = ""
        self._reused = 0

    async def propose(self, name: str, runner: Runner) -> Rewrite:
        """One request for each case with prose. Nothing is written to the suite."""
        by_case: defaultdict[str | None, list[Prose]] = defaultdict(list)
        for prose in self._prose:
            if not prose.rewording.reasons:
                by_case[prose.cases[0].name if len(prose.cases) == 1 else None].append(prose)
        identity, cost = ModelIdentity(), None
        if by_case:
            [model] = await runner.connect([name], self._suite)
            cases = plural(len(by_case), "case")
            runner.progress.stage(f"Asking {name} about the prose of {cases}")
            folder = Workspace.of(self._suite, runner.settings).folder / "rewrites"
            reword = partial(self._reword, model, folder)
            await run_concurrently(reword, [(list(by_case.values()), model.concurrency)])
            runner.raise_if_stopped()
            identity, cost = model.info.identity, runner.budget.spent if model.info.price else None
        reworded = [prose for prose in self._prose if prose.rewording.sentences]
        changes = {place: one.rewording.sentences for one in reworded for place in one.places}
        self._edited = self._file.edited(changes)
        return Rewrite(
            model=name,
            info=identity,
            file=display_path(self._file.path),
            rewordings=[prose.rewording for prose in self._prose],
            diff=self._file.diff(self._edited),
            cost_usd=cost,
            reused=self._reused,
        )

    def apply(self) -> None:
        self._file.write(self._edited, self._suite)

    def _find_prose(self) -> list[Prose]:
        strict = Grader(self._suite, run_python=False)
        lenient = Grader(self._suite, run_python=False, judge_prose=True)
        data, top, cases = self._file.data, Location(SourceFile(self._file.path)), self._suite.cases
        entries = (
            top.each(data)
            if isinstance(data, list)
            else top.at(key := cases_key(data)).each(data[key])
        )
        holders = [(entry, [case]) for entry, case in zip(entries, cases, strict=True)]
        prose_of = {c.name: set(lenient.rubrics(c)) - set(strict.rubrics(c)) for c in cases}
        found: dict[TextSpan, Prose] = {}
        for (holder, location), owners in [((data, top), cases), *holders]:
            if not isinstance(holder, dict):
                continue
            lists = holder.get("expectations"), holder.get("assertions")
            written = written_sentences(*lists, location)
            # A list under both names counts once, as long as the two stay the same.
            firsts = written[: len(written) // 2] * 2 if lists[0] == lists[1] else written
            for (raw, at), (_, first) in zip(written, firsts, strict=True):
                sentence = sentence_of(raw)
                if not sentence or not any(sentence in prose_of[case.name] for case in owners):
                    continue
                new = Prose(Rewording(where=str(at), prose=sentence))
                own, twin = (found.get(self._file.span(one.place)) for one in (at, first))
                if own and twin and own is not twin:
                    # An alias has tied two cases' lists together.
                    own.places, own.cases = own.places + twin.places, own.cases + twin.cases
                    found = {span: own if one is twin else one for span, one in found.items()}
                prose = found[self._file.span(at.place)] = own or twin or new
                prose.places.append(at.place)
                prose.cases += owners if at == first else ()
                prose.stays = sentence != self._file.written(at.place).strip()
                if self._file.has_anchor(at.place):
                    prose.rewording.reasons = ["it has a YAML anchor or tag: rewrite it by hand."]
        return list({id(prose): prose for prose in found.values()}.values())

    async def _reword(self, model: ScheduledModel, folder: Path, group: list[Prose]) -> None:
        case = group[0].cases[0] if len(group[0].cases) == 1 else None
        question = translate.question(case, [prose.rewording.prose for prose in group])
        system = translate.system_prompt(self._suite)
        config = ChatConfig(system, case_name="rewrite", purpose="editor")
        try:
            answers, is_reused = await ask_once(model, config, question, folder, dict)
        except (TrialError, UnusableReplyError) as error:
            # Left as prose, so that the next call asks again.
            for prose in group:
                prose.rewording.reasons = [f"{model.name} gave no usable answer: {error}"]
            return
        self._reused += is_reused
        for number, prose in enumerate(group, 1):
            rewording, answer = prose.rewording, answers.get(str(number))
            kept, rewording.reasons = self._screen.sort(answer, rewording.prose, prose.cases)
            # With a part of it refused, the sentences that are left say less than the prose did.
            needs_judge = rewording.reasons or prose.stays or not kept
            judged = [JUDGE + self._file.written(prose.places[0])] if needs_judge else []
            rewording.sentences = kept + judged
