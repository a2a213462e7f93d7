"""The JSON in an editor's or a rewriter's reply. A judge's is read more strictly, in grading/."""

import json
import re
from itertools import islice

_MOST_OPENINGS = 20


class UnusableReplyError(Exception):
    """A reply that cannot be acted on. An editor is told why."""


def first_object(reply: str) -> dict[str, object]:
    """Models put prose and code fences around their JSON, and raw line breaks inside it."""
    decoder = json.JSONDecoder(strict=False)
    for prefix in islice(re.finditer(r'\{\s*"', reply), _MOST_OPENINGS):
        try:
            return dict(decoder.raw_decode(reply, prefix.start())[0])
        except (ValueError, RecursionError):
            continue
    raise UnusableReplyError("The reply holds no JSON object.")
