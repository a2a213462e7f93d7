"""JUnit XML: a test suite for each model, and a test for each case."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from harness.core.lazy_regex import lazy_regex
from harness.core.results import Summary, TrialResult
from harness.core.text import printable
from harness.reporting import wording
from harness.reporting.movement import Movement, told
from harness.reporting.wording import shortened
from harness.results import phrases
from harness.results.compare import model_title
from harness.results.gate_record import GateRecord
from harness.results.rates import Tally, by_model_and_case
from harness.results.summary import Issue, errors_of, failures_of, without_controls

_LONGEST_MESSAGE = 300
_LONGEST_EVIDENCE = 4000
# XML cannot hold these two, not even as references.
_NONCHARACTERS = lazy_regex("[\ufffe\uffff]")


def render_junit(summary: Summary, gate: GateRecord | None = None) -> str:
    """The XML document, with the suite's problems as tests that end in an error.

    After a gate, its finding is a test too, and each case has the trials that decided it.
    """
    summary = without_controls(summary)
    movement = Movement.of_gate(summary, gate) if gate else None
    decided = movement.decided if movement else summary
    root = Element("testsuites", name=summary.suite or "harness")
    if movement:
        root.append(_gate_suite(f"{root.get('name')}.gate", movement))
    grouped = by_model_and_case(decided.trials)
    for label, cases in decided.models.items():
        name = f"{root.get('name')}.{phrases.model_names(summary, label)}"
        suite = SubElement(root, "testsuite", name=name)
        _add_properties(suite, summary, label)
        for case, result in cases.items():
            tests = list(_tests(name, case, result.status, grouped[label][case]))
            if movement:
                _add_change(tests[0], movement, label, case)
            suite.extend(tests)
    if decided.problems:
        name = f"{root.get('name')}.problems"
        suite = SubElement(root, "testsuite", name=name)
        for number, problem in enumerate(decided.problems, 1):
            test = SubElement(suite, "testcase", classname=name, name=f"problem {number}")
            SubElement(test, "error", message=shortened(problem, _LONGEST_MESSAGE)).text = problem
    for holder in (root, *root):
        _count(holder)
    indent(root)
    text = printable(tostring(root, encoding="unicode"))
    text = _NONCHARACTERS.sub("\ufffd", text)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _gate_suite(name: str, movement: Movement) -> Element:
    found = movement.comparison
    suite = Element("testsuite", name=name)
    test = SubElement(suite, "testcase", classname=name, name="no regression")
    tag = {0: "system-out", 1: "failure"}.get(found.exit_code, "error")
    outcome = SubElement(test, tag)
    if found.exit_code:
        outcome.set("message", shortened(found.headline, _LONGEST_MESSAGE))
    moved = (f"{case.case} on {model_title(model)}, {told(case)}" for model, case in found.moved())
    lines = [found.headline, f"Against {movement.baseline}.", *moved, *found.problems, *found.notes]
    outcome.text = "\n".join(lines)
    return suite


def _add_change(test: Element, movement: Movement, label: str, case: str) -> None:
    if (change := movement.change(label, case)) and (failure := test.find("failure")) is not None:
        failure.set("message", f"{told(change)}; {failure.get('message')}")
    if first := movement.replaced(label, case):
        issues = [*failures_of(first), *errors_of(first)]
        lines = [f"Sampled again, after passing {wording.rate(Tally.of(first))} at first:"]
        lines += [_evidence(issues, first), f"Counted instead, {told(change)}" if change else ""]
        if (output := test.find("system-out")) is None:
            output = SubElement(test, "system-out")
        output.text = "\n".join(filter(None, [output.text, *lines]))


def _add_properties(suite: Element, summary: Summary, label: str) -> None:
    totals = summary.totals[label]
    values = {
        "model": wording.column_detail(label, summary.columns.get(label)) or label,
        "passed": wording.rate(totals),
        "interval": phrases.interval(totals.interval),
        "partial": str(summary.partial).lower(),
    }
    values |= {f"note {number}": note for number, note in enumerate(summary.notes, 1)}
    properties = SubElement(suite, "properties")
    for name, value in values.items():
        SubElement(properties, "property", name=name, value=value)


def _tests(suite: str, case: str, status: str, trials: list[TrialResult]) -> Iterator[Element]:
    test = Element("testcase", classname=suite, name=case)
    if waits := [trial.seconds for trial in trials if trial.seconds is not None]:
        test.set("time", f"{sum(waits):.3f}")
    yield test
    failures, errors = list(failures_of(trials)), list(errors_of(trials))
    has_failed = status in ("fail", "flaky")
    if has_failed:
        _add_issues(test, "failure", failures, trials)
    if errors and has_failed:
        # Readers give a test one outcome, so a failure would hide the errors beside it.
        test = Element("testcase", classname=suite, name=f"{case} (errors)")
        yield test
    if status == "error" or (errors and has_failed):
        _add_issues(test, "error", errors, trials)
    if failures and not has_failed:
        evidence = _evidence(failures + (errors if status == "pass" else []), trials)
        SubElement(test, "system-out").text = f"Failed within the case's threshold:\n{evidence}"


def _add_issues(test: Element, tag: str, issues: list[Issue], trials: list[TrialResult]) -> None:
    count = f"passed {wording.rate(Tally.of(trials))}; " if len(trials) > 1 else ""
    message = shortened(count + issues[0].message, _LONGEST_MESSAGE)
    SubElement(test, tag, message=message).text = _evidence(issues, trials)


def _evidence(issues: list[Issue], trials: list[TrialResult]) -> str:
    return "\n".join(
        (f"sample {issue.trial.sample}: " if len(trials) > 1 else "")
        + shortened(issue.message, _LONGEST_EVIDENCE)
        for issue in issues
    )


def _count(holder: Element) -> None:
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
        holder.set(name, str(sum(1 for _ in holder.iter(tag))))
    holder.set("time", f"{sum(float(test.get('time', 0)) for test in holder.iter('testcase')):.3f}")
