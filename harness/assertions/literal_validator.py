"""Refusing a value that may be English, a pattern or a name, and not the text itself."""

import re

from harness.assertions.grammar.literals import DOMAIN, not_literal
from harness.assertions.grammar.unnamed import ENDPOINTS
from harness.assertions.syntax import english
from harness.assertions.syntax.conditions import ANY_ARGUMENT
from harness.assertions.syntax.nodes import InvalidAssertionError
from harness.assertions.syntax.values import Value
from harness.assertions.syntax.vocabulary import Field, Vocabulary
from harness.assertions.tool_names import ToolNames
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import NoValue

_GLOB = lazy_regex(r"\S*(?:\*\.\w+|/\*+)")
# Alternatives, a wildcard, a range or a turn, as they are typed in notes.
_PATTERN = lazy_regex(r"\w+(?:\|\w+)+|\*|\d+\.\.\d+|turn \d+")
# As in `--from ... --to` and `notes/<name>/a.md`.
_GAP = lazy_regex(r" (?:\.\.\.|…)(?: |$)|/<[\w-]+>|<[\w-]+>/\w")
# Signs of a list, a comparison or a wildcard, which read literally would match nothing.
_NOT_ONE_TOKEN = lazy_regex(r"[|&~!?*\[\]{}«»…]|[.:']$")


class LiteralValidator:
    """Judges values by their words, their field and the names that a case knows."""

    def __init__(self, vocabulary: Vocabulary, names: ToolNames) -> None:
        self.vocabulary = vocabulary
        self.names = names

    def check(
        self,
        value: Value,
        field: Field,
        is_denied: bool,
        *,
        is_sought: bool,
        is_listed: bool = False,
    ) -> None:
        """Unquoted English is not a literal. Denied, it would let a sentence pass almost always."""
        is_path = english.names_file(field.path) or field.path == (ANY_ARGUMENT,)
        if is_denied and is_path and any(map(_GLOB.fullmatch, value.texts)):
            raise InvalidAssertionError(
                f"{value.shown} would be taken as it stands, with its star.",
                f"For a glob, write `does not match {value.shown}`.",
            )
        is_code = not (value.is_bare or value.source.startswith('"'))
        if is_code and is_sought and not (field.tools or is_denied) and _GAP.search(value.source):
            raise InvalidAssertionError(
                f"`{value.source}` seems to leave a gap for other words.",
                "For that exact text, put it in quotes. Else use `matches`, or `judge:`.",
                is_prose=True,
            )
        if not value.is_bare or field.element.shape.enum is not None:
            return
        text = value.source
        if is_denied and self._names_something(text, field, is_sought=is_sought):
            raise not_literal(value)
        if text in english.PRONOUNS:
            raise not_literal(value)
        if text.startswith("@") and DOMAIN.fullmatch(text) and not is_sought:
            raise not_literal(value)
        # `the item is fragile` is about a flag, and not about that text.
        if field.is_list and text in field.element.shape.fields:
            raise not_literal(value)
        is_address = ENDPOINTS["to"] & {*english.last_name(field.path)} and "*" in field.path
        if is_address and not is_sought and DOMAIN.fullmatch(text):
            raise not_literal(value)
        is_small = value.data is not NoValue.MISSING and len(text) < 8
        if not is_sought and (_PATTERN.fullmatch(text) or (field.is_time and is_small)):
            raise not_literal(value)
        # In the reply's text, true and null are words like any other.
        if value.data is not NoValue.MISSING and (field.path or not text.isalpha()):
            return
        is_tool = text in (self.vocabulary.tools or ()) and english.is_identifier(text)
        if is_tool and not is_sought and "tool" not in english.last_name(field.path):
            raise not_literal(value)
        # `is the same as ship_to.country`
        outer, _, inner = text.partition(".")
        if "_" in text and self.vocabulary.has_field(outer) and self.vocabulary.has_field(inner):
            raise not_literal(value)
        # `enabled turned off` is about the field `enabled`.
        first = text.split()[0]
        if first != text and any(first in self.vocabulary.shape(one).fields for one in field.tools):
            raise not_literal(value)
        is_words = bool(re.fullmatch(r"[a-z]+(?:[- ][a-z]+)*", text))
        is_named_time = is_words and english.last_name(field.path)[-1:] in english.TIME_NAMES
        if (is_named_time and not is_sought) or (
            field.is_time and (is_words or " " in text or not is_sought)
        ):
            raise not_literal(value)
        is_status = is_listed or english.last_name(field.path)[-1:] in english.STATUS_NAMES
        if english.is_judgement(text) and not is_status and (not is_sought or " " in text):
            raise not_literal(value)
        if (
            is_sought
            and not field.is_list
            and english.is_kind_of_thing(text)
            and (field.is_prose or " " in text)
        ):
            raise not_literal(value)
        # `tags include only lowercase letters`, `sql is read-only`
        is_element = field.path[-1:] == ("*",) and is_words and " " in text
        is_sql = english.last_name(field.path)[-1:] == ("sql",) and is_words
        if not is_sought and (is_sql or (is_element and english.is_kind_of_thing(text))):
            raise not_literal(value)
        if text.split()[0] in english.FUNCTION_WORDS and is_sought and not field.is_list:
            raise not_literal(value)
        if is_sought and field.is_prose and english.is_category(text):
            raise not_literal(value)
        if is_denied and _may_describe(text, field, is_sought=is_sought):
            raise not_literal(value)
        is_known_code = (
            not field.is_prose
            and self.vocabulary.tools
            and field.tools
            and not (" " in text and is_words)
        )
        if is_denied and (_NOT_ONE_TOKEN.search(text) or (is_words and not is_known_code)):
            raise not_literal(value)

    def _names_something(self, text: str, field: Field, *, is_sought: bool) -> bool:
        """Whether a bare identifier stands for the value of a field, here or in another call."""
        if not english.is_identifier(text) or " " in text:
            return False
        if self.vocabulary.tools is not None:
            return is_sought and field.is_prose and self.vocabulary.has_field(text)
        is_tool = text.partition(".")[0] in self.names.logged and not is_sought
        own = english.last_name(field.path)
        # `approver_id is not employee_id`
        is_sibling = len(own) > 1 and english.name_words(text)[-1:] == own[-1:]
        return (is_tool and "tool" not in own) or is_sibling


def _may_describe(text: str, field: Field, *, is_sought: bool) -> bool:
    """Whether a denied value may stand for many: `competitors`, `pre-release`."""
    name = english.last_name(field.path)
    if name[-1:] in english.STATUS_NAMES or {"zone", "timezone", "tz"} & {*name}:
        return False
    is_address = bool(ENDPOINTS["to"] & {*name}) or name in (("cc",), ("bcc",))
    if is_address and text.isalpha() and text.islower() and english.singular(text) != text:
        return True
    return english.may_describe(text) and not (is_sought and " -" in text)
