"""Whether a result says that nothing was found, in the shapes that tools give that."""

from typing import Any

from harness.assertions.checks.trace_view import CannotGradeError
from harness.assertions.syntax.english import last_name, word_set
from harness.jsondata.paths import places
from harness.jsondata.values import leaves

# A field with one of these in its name is about the search, and not a thing that it found.
_ABOUT_SEARCH = word_set("page pages limit offset cursor query message ok success more took")
_PLAIN_STATUSES = ("ok", "success", "empty", "not_found", "not found")


def is_fruitless(result: Any, params: Any, is_loose: bool) -> bool:
    """`[]`, `{"order": null}`, `{"data": {"orders": []}, "page": 1}`.

    Where one list is empty and another is not, it is so only loosely.
    """
    if isinstance(result, str) and result.strip():
        raise CannotGradeError("the result is text, so it is not known to be empty or not.")
    found = list(places(result))
    lists = [value for path, value in found if isinstance(value, list) and len(path) < 2]
    if any(lists):
        return is_loose and not isinstance(result, list) and not all(lists)
    echoes = [*leaves(params), *_PLAIN_STATUSES]
    has_content = any(
        value and value not in echoes and _ABOUT_SEARCH.isdisjoint(last_name(path))
        for path, value in found
    )
    return not has_content and not (found and all(value for _, value in found))
