"""Which assertions forbid something."""

from harness.assertions.syntax import folder, nodes
from harness.assertions.syntax.logic import clauses_of


def forbids(assertion: nodes.Assertion) -> bool:
    """Whether a trial can fail it by what it did, and not only by what it left undone."""
    match assertion:
        case nodes.AllOf(parts):
            return any(map(forbids, parts))
        case nodes.AnyOf(parts):
            return all(map(forbids, parts))
        case nodes.If(_, inner) | nodes.InTurn(_, inner):
            return forbids(inner)
        case nodes.Called(_, times):
            return not times.least
        case nodes.Limit(_, bounds) | nodes.Total(_, _, bounds):
            return bounds.low is None
        case nodes.Fields(needs_call=False) | folder.FileMeets(needs_file=False) | nodes.Only():
            return True
        case nodes.Fields(_, whole) | nodes.Document(_, whole) | folder.FileMeets(_, whole):
            return any(clause.negated for clause in clauses_of(whole))
        case (
            folder.Reads() | folder.Runs() | folder.Writes() | folder.Exists() | folder.SkillUsed()
        ):
            return assertion.negated
        case folder.Unchanged(_, negated):
            return not negated
    return False
