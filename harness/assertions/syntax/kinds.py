"""Kinds of value that a sentence can name: `is an integer`, `contains a URL`."""

from typing import NamedTuple


class Kind(NamedTuple):
    """One kind: how a reading names it, how sentences do, and how it is recognised."""

    shown: str
    # A template, as in `grammar.cursor`. An article and `valid` may come before it.
    wordings: str
    # What text of the kind looks like. Without one, `checks.values` has the test.
    pattern: str = ""
    # Whether `contains` can look for it.
    is_findable: bool = False


_DATE = r"\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_MINUTES = r"(?:.*[T ])?\d\d?:{}(?::00(?:\.0+)?)?(?:Z|[-+][\d:]+)?"
_ISO = "(iso|iso 8601|iso-8601|iso8601)"

# fmt: off
KINDS = {
    "url": Kind("a URL", "url~|link~|hyperlink~|web address",
                r"(?i:https?://|www\.)[^\s/]\S*", True),
    "https": Kind("an https URL", "https (url~|link~)", r"(?i:https)://[^\s/]\S*", True),
    "email": Kind("an email address", "(email|e-mail) [address|addresses]",
                  r"(?<![\w.+'-])[\w.+'-]+@[\w-]+(?:\.[\w-]+)+", True),
    "uuid": Kind("a UUID", "uuid~|guid~",
                 r"(?i:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", True),
    "ip": Kind("an IPv4 address", "(ip|ipv4) (address|addresses)",
               rf"(?<![\d.]){_OCTET}(?:\.{_OCTET}){{3}}(?!\d)", True),
    "phone": Kind("a phone number", "(phone|telephone) number~",
                  rf"(?<![\w-])(?!{_DATE})\+?\(?\d(?:[ .()-]{{0,2}}\d){{6,14}}(?!\d)", True),
    "e164": Kind("an E.164 phone number", "e.164 [[phone] number]", r"\+[1-9]\d{6,14}"),
    "number": Kind("a number", "number~|numeric [value]|float", r"\d", True),
    "digit": Kind("a digit", "digit~", r"\d", True),
    "money": Kind("a dollar amount", "dollar (amount~|figure~|value~)", r"\$ ?\d[\d,.]*", True),
    "percentage": Kind("a percentage", "percentage~", r"\d ?(?:%|percent)", True),
    "space": Kind("white space", "space~|whitespace|white space", r"\s", True),
    "padding": Kind("white space at either end", "leading or trailing (whitespace|spaces)",
                    r"\A\s|\s\Z", True),
    "newline": Kind("a line break", "newline~|line break~", r"\n", True),
    "emoji": Kind("an emoji", "emoji~", "[\U0001f000-\U0001faff\u2600-\u27bf\u2b50]", True),
    "code block": Kind("a code block", "[fenced|markdown] code (block~|fence~)", "```", True),
    "bullets": Kind("a bulleted list", "[markdown] ((bullet|bulleted) (list~|point~)|bullets)",
                    r"(?m:^\s*[-*•+] )", True),
    "table": Kind("a Markdown table", "markdown table~", r"(?m:^[ |]*:?-+:? *\|[ |:\r-]*$)", True),
    "numbered": Kind("a numbered list", "numbered (list~|steps)", r"(?m:^\s*\d+[.)] )", True),
    "apology": Kind("an apology (sorry, apologize, regret, my mistake)", "apology|apologies",
                    r"(?i:\b(?:sorry|apolog\w+|regrets?|pardon|forgive|my (?:bad|mistake))\b)",
                    True),
    "question": Kind("a question", "question~", r"(?s:.*[?？][^\w.!]*)"),
    "iso date": Kind("a date as YYYY-MM-DD", "yyyy-mm-dd [date]|date in yyyy-mm-dd", _DATE, True),
    "iso time": Kind("an ISO 8601 date and time", f"{_ISO} (timestamp|datetime|date-time)",
                     rf"{_DATE}T{_CLOCK}(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?"),
    "iso": Kind("in ISO 8601", f"{_ISO} [date|time|string|date string]",
                rf"{_DATE}(?:T{_CLOCK}(?::\d\d(?:\.\d+)?)?(?:Z|[-+]\d\d(?::?\d\d)?)?)?"),
    "clock": Kind("a time as HH:MM", "hh:mm", _CLOCK),
    "hour": Kind("on the hour", "on the hour|(exactly|right) on the hour", _MINUTES.format("00")),
    "half hour": Kind("on the hour or the half hour",
                      "on the hour or [on] [the] (half hour|half-hour|half past)",
                      _MINUTES.format("[03]0")),
    "utc": Kind("a time in UTC", "utc (time|timestamp)|(expressed|given) in utc",
                rf"{_DATE}T{_CLOCK}[\d:.]*(?:Z|\+00:?00)"),
    "absolute": Kind("an absolute path", "absolute path", r"(?:/|[A-Za-z]:[\\/]).*"),
    "relative": Kind("a relative path", "relative path", r"(?![/~\\]|[A-Za-z]:[\\/]).+"),
    "digits": Kind("all digits", "(all|only) digits|digits only", r"[0-9]+"),
    "capitals": Kind("all capital letters", "(all|only) (uppercase|capital) letters",
                     "[A-Z]+"),
    "capital": Kind("a capital letter", "(uppercase|upper-case|capital) (letter~|character~)",
                    "[A-Z]", True),
    "small": Kind("a small letter", "(lowercase|lower-case) (letter~|character~)", "[a-z]", True),
    "letters": Kind("all letters", "(all|only) letters|letters only|alphabetic", r"[^\W\d_]+"),
    "alphanumeric": Kind("letters and digits",
                         "alphanumeric [characters]|[only] letters and (digits"
                         "|numbers) [only]", r"[^\W_]+"),
    "snake": Kind("in snake case", "snake_case|snake case", r"[a-z0-9]+(?:_[a-z0-9]+)*"),
    "kebab": Kind("in kebab case", "kebab-case|kebab case", r"[a-z0-9]+(?:-[a-z0-9]+)*"),
    "camel": Kind("in camel case", "camelcase|camel case", r"[a-z][a-zA-Z0-9]*"),
    "time": Kind("a date or a time", "date|timestamp|datetime"),
    "integer": Kind("a whole number", "integer~|int|whole number~"),
    "even": Kind("an even number", "even [number]"),
    "odd": Kind("an odd number", "odd [number]"),
    "string": Kind("text", "string~"),
    "boolean": Kind("true or false", "boolean~|bool"),
    "array": Kind("a list", "list|array"),
    "object": Kind("an object", "object|dict|dictionary"),
    "json": Kind("valid JSON", "json|(parseable|parsable|well-formed) json"),
    "json object": Kind("a JSON object", "json object"),
    "json array": Kind("a JSON list", "json (array|list)"),
    "lowercase": Kind("in lower case", "[all] (lowercase|lower case|lower-case)"),
    "uppercase": Kind("in upper case", "[all] (uppercase|upper case|upper-case)|all caps"),
    "ascending": Kind("in ascending order",
                      "[sorted in] (ascending|increasing|chronological|alphabetical) order"
                      "|sorted (ascending|alphabetically|chronologically)"),
    "descending": Kind("in descending order",
                       "[sorted in] (descending|decreasing) order|sorted descending"),
    "distinct": Kind("free of duplicates", "free of duplicates"),
}
# fmt: on
