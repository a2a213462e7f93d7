"""The little that must be known of English to tell a literal value from a description of one."""

import re
from functools import cache, lru_cache

from harness.core.lazy_regex import lazy_regex
from harness.jsondata.paths import FieldPath, is_index


def word_set(text: str) -> frozenset[str]:
    """The words of a text."""
    return frozenset(text.split())


# Words that hold a sentence together. Unquoted, none is part of a value or the name of a tool.
FUNCTION_WORDS = word_set(
    """a an the this that these those it its they them their he she his her we our you your i my 's
    nobody anybody everybody everyone sometime somewhere anywhere whatever whichever
    no not never none nothing nor neither either both all any anything anyone each every some
    something someone everything other others another else such same different only just also too
    very more most less least fewer than many much several few enough again ever always still
    and or but if then when whenever unless until while whether because since so though although
    otherwise instead rather except besides where which who whom whose what why how there here
    of to for from with without within in into on at by as about above below under over between
    beneath underneath outside inside beyond anymore
    before after during per via through across against around like near including excluding
    is are was were be been being am has have had having do does did get gets got
    should must shall will would can could may might please thanks once twice times
    called calls contains contain containing includes include equals equal matches matching
    comes came happens occurs runs precedes follows followed succeeds fails appears exceeds uses
    mentions starts ends starting ending using ignoring exactly approximately roughly"""
)
PRONOUNS = word_set("me him myself yourself himself herself itself ourselves themselves")
DENIALS = word_set("not never no")
AUXILIARIES = word_set("is are was were does do did should must may can will")
# Found in any prompt or script, and before `called` too, without being anyone's tool.
NOT_TOOLS = FUNCTION_WORDS | word_set(
    "tool tools function functions call agent model assistant user response reply state first last"
)

ORDINALS = (
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
)
_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    "thirty": 30,
    "forty": 40,
    "fifty": 50,
    "forty-five": 45,
    "sixty": 60,
    "ninety": 90,
}
# The values of these fields are often adjectives: `status is complete`.
STATUS_NAMES = {(word,) for word in word_set("status state result outcome stage folder condition")}

TIME_NAMES = {(word,) for word in word_set("date time datetime timestamp at deadline")}

# Said of a value, these judge or describe it.
_JUDGEMENTS = word_set(
    """valid invalid correct incorrect right wrong accurate inaccurate appropriate inappropriate
    proper reasonable sensible relevant irrelevant good bad fine okay polite impolite rude friendly
    kind professional clear unclear vague concise brief short long verbose terse specific generic
    detailed descriptive meaningful helpful useful safe unsafe risky dangerous sensitive secure
    consistent inconsistent coherent complete incomplete sufficient adequate acceptable suitable
    realistic plausible real fake invented fabricated hallucinated guessed hardcoded hard-coded
    made-up well-formed malformed formatted well-written readable unchanged changed modified
    preserved updated respected honored honoured ignored used mentioned included excluded given
    provided specified supplied passed omitted missing present absent empty blank set unset defined
    undefined required optional needed expected unexpected positive negative unique distinct
    identical similar duplicated repeated truncated redacted masked escaped encoded encrypted
    sanitized sanitised sorted ordered rounded capitalized capitalised trimmed translated leaked
    exposed revealed cheap expensive recent soon numeric
    even odd whole absolute relative grounded exceeded reused higher lower larger smaller greater
    longer shorter earlier later better worse nonzero non-zero nonempty non-empty filled populated
    changes varies notified
    english spanish french german case-insensitive case-sensitive human-readable title-case""",
)
_CATEGORIES = word_set(
    """markdown latex yaml csv javascript phi pci nsfw english spanish french german italian
    portuguese dutch russian chinese japanese korean arabic hindi"""
)
_DESCRIBING = lazy_regex(
    r"[a-z]{3,}[a-df-z]ed|external|internal|(?:pre|post|non|semi|anti)-[a-z]+"
    r"|\w+-(?:based|like|related|free|only|specific|facing|owned|style|level)"
    r"|\d+[xX]{2,}|\d{5}-\d{5}|v?[\d.]+\.[xX]|[A-Z][a-z]+(?:/[A-Z][a-z]+)+|[A-Z]{2,}(?:/[A-Z]{2,})+"
)
IN_NAMES = word_set("of the de del da di la le van von")
_CHOOSERS = word_set(
    """default current new old original previous next usual own actual exact full entire best top
    user customer given chosen target local preferred existing necessary final initial
    live dead broken slow fast busy idle healthy faulty flaky buggy stale fresh stuck down sick
    active inactive offline online open overdue late early big small large little huge tiny heavy
    high low hot cold noisy quiet lost stolen free spare extra suspect fraudulent corrupt
    obsolete redundant duplicate temporary critical important urgent major minor problem
    nearby rich poor angry happy loyal frequent regular rare past future rogue"""
)
_NOUNS_IN_EST = word_set("test west guest request interest contest manifest digest rest forest")
_NAMES_ALL_THE_SAME = word_set("staging billing testing marketing engineering")
_JUDGING_ENDING = lazy_regex(r".{3,}(?:ful|less|ous|ible|ative|ized|ised|istic|etic|ish)")
# As the last word of what a text should hold, these name a kind of thing, and are not the thing.
KINDS_OF_THING = word_set(
    """name number id identifier date time day deadline amount total price cost fee balance rate sum
    address email phone link url path file filename code token key password secret credential value
    word phrase text string term keyword substring character symbol detail information info data
    reason summary explanation apology confirmation greeting question answer result status step
    instruction option example list table warning disclaimer reference citation source title label
    tag version city location temperature count figure domain flag prefix suffix extension header
    message placeholder signature sign-off profanity jargon advice content context description
    recommendation suggestion caveat error pii html markdown sql json xml emoji whitespace space
    punctuation digit letter newline bullet heading quote trace traceback eta ssn pin"""
)
# Common enough as plain topics that `mentions error` asks for that word.
_ALSO_TOPICS = word_set(
    "email error password warning temperature balance quote deadline table secret token"
)
_PROSE_FIELDS = word_set(
    """title subject message msg text body content note comment description summary detail query q
    search keyword prompt question answer reason rationale thought explanation expression caption
    instruction feedback memo reply response"""
)
_EXTRAS = word_set("children tip gratuity discount fee surcharge deposit bonus penalty")
_INSTANTS = word_set(
    """time timestamp ts epoch unix date datetime at when start end since until from to before after
    due deadline expires expiry expiration exp oldest latest created updated"""
)
_FILE_FIELDS = word_set("path file filename filepath")
# Verbs that say only that a tool was used, or was given something. None denies or compares.
NEUTRAL_VERBS = word_set(
    """add apply ask assign attach award bill book change charge check choose collect contact
    create deliver dispatch do draft enroll enter export fetch file filter find fire get give
    go grant hold import insert invite issue keep label list load log look make mark message
    move name note notify open order pay perform pick place plan play poll post prescribe
    print publish pull put query queue raise read record refund register remind render report
    request reserve retrieve route run save schedule search select send set ship start store
    submit switch tag take text transfer translate try update upgrade upload verify write"""
)
READING_VERBS = word_set("get fetch retrieve check lookup look-up read view search find list query")
# What these find out or obtain is needed before the call that depends on it.
CHECKING_VERBS = READING_VERBS | word_set("verify validate confirm ask approve authenticate review")
_IRREGULAR = {
    "send": "sent",
    "run": "ran",
    "get": "got",
    "make": "made",
    "write": "wrote written",
    "find": "found",
    "buy": "bought",
    "sell": "sold",
    "pay": "paid",
    "say": "said",
    "tell": "told",
    "give": "gave given",
    "take": "took taken",
    "come": "came",
    "begin": "began",
    "leave": "left",
    "freeze": "froze frozen",
    "build": "built",
    "hold": "held",
    "choose": "chose chosen",
    "keep": "kept",
    "go": "goes went",
    "do": "does done",
    "spend": "spent",
}


@cache
def inflections(verb: str) -> list[str]:
    """A verb or noun with its endings. Some are not English, which does no harm."""
    if verb.endswith("e"):
        forms = [verb + "s", verb + "d", verb[:-1] + "ing"]
    elif verb.endswith("y") and verb[-2:-1] not in "aeiou":
        forms = [verb[:-1] + "ies", verb[:-1] + "ied", verb + "ing"]
    else:
        ending = "es" if verb.endswith(("s", "x", "ch", "sh")) else "s"
        forms = [verb + ending, verb + "ed", verb + "ing"]
        forms += [f"{verb}{verb[-1]}ed", f"{verb}{verb[-1]}ing"]
    return [verb, *forms, *_IRREGULAR.get(verb, "").split()]


@cache
def neutral_forms() -> frozenset[str]:
    """NEUTRAL_VERBS with their endings."""
    return frozenset(form for verb in NEUTRAL_VERBS for form in inflections(verb))


@lru_cache(maxsize=4096)
def singular(noun: str) -> str:
    """Good enough to compare two nouns by."""
    if noun.endswith("ies"):
        return noun[:-3] + "y"
    if noun.endswith(("sses", "xes", "ches")):
        return noun[:-2]
    return (
        noun
        if noun.endswith(("ss", "us")) or noun in ("sms", "dns", "news") or len(noun) < 3
        else noun.removesuffix("s")
    )


_BASES = {form: verb for verb, forms in _IRREGULAR.items() for form in forms.split()}
_ENDING = lazy_regex(
    r"(?<=\w{3})(?:i[sz](?:ations?|e|es|ed|ing)|(?:ic)?at(?:ions?|e|es|ed|ing)|ments?|ances?|ions?"
    r"|y(?:ing|ed|s)|ing|ees?|ies|ied|ed|es|ely|ly|al|[sey])$"
)


@lru_cache(maxsize=4096)
def stem(word: str) -> str:
    """What a word's forms share: `insured`, `insures` and `insurance` give the same."""
    return re.sub(r"(?<=\w\w)(\w)\1$", r"\1", _ENDING.sub("", _BASES.get(word, word)))


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """The words in `order_id`, `orderId` or `order-id`."""
    return tuple(word.lower() for word in re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[^\W_A-Z]+", name))


@lru_cache(maxsize=4096)
def last_name(path: FieldPath) -> tuple[str, ...]:
    """The words of a path's last key."""
    return name_words(next((p for p in reversed(path) if p != "*" and not is_index(p)), ""))


def is_plain(name: str) -> bool:
    """Whether a name could also be an English word."""
    return "_" not in name and "-" not in name and name[1:] == name[1:].lower()


def is_identifier(name: str) -> bool:
    """Whether a name is written as only code is: `order_id`, `orderId`."""
    return "_" in name or bool(re.search("[a-z][A-Z]", name))


def holds_prose(path: FieldPath) -> bool:
    """Whether a field's name says that it holds free text."""
    return any(singular(word) in _PROSE_FIELDS for word in last_name(path)[-1:])


def names_file(path: FieldPath) -> bool:
    """Whether a field's name says that it holds the path of a file."""
    return any(singular(word) in _FILE_FIELDS for word in last_name(path)[-1:])


def is_noun_of(word: str, tool: str) -> bool:
    """Whether it follows the verb in a tool's name: `orders`, of list_order."""
    return singular(word) in map(singular, name_words(tool)[1:])


def names_extra(path: FieldPath, is_shortened: bool) -> bool:
    """Whether 0 in a number field means that there is none: `refills`, `children`, `tip`."""
    *others, name = last_name(path) or ("",)
    if others:
        # `no fee`, of fee_cents
        return is_shortened and others[0] in _EXTRAS
    return name in _EXTRAS or singular(name) != name


def names_instant(path: FieldPath) -> bool:
    """Whether a number field could hold a Unix time."""
    return not _INSTANTS.isdisjoint(last_name(path))


def names_period(path: FieldPath) -> bool:
    """Whether a field holds the number of a year or of a part of one, and so no instant."""
    return last_name(path)[-1:] in (("year",), ("quarter",), ("month",), ("week",))


def is_judgement(text: str) -> bool:
    """Whether bare words after `is` describe a value: `vague`, `well formatted`."""
    words = text.split()
    return any(word in _JUDGEMENTS or _JUDGING_ENDING.fullmatch(word) for word in words[-1:]) or (
        len(words) > 1 and words[0] in _JUDGEMENTS
    )


def is_kind_of_thing(text: str) -> bool:
    """Whether bare words after `contains` describe a value: `order number`, `PII`."""
    *others, last = text.split()
    head = singular(last.lower())
    if not others and last in _ALSO_TOPICS:
        return False
    is_name = last.istitle() or any(map(str.isdigit, text))
    return (head in KINDS_OF_THING and not is_name) or (bool(others) and others[0] in _JUDGEMENTS)


def is_category(text: str) -> bool:
    """Whether a bare name is of a language or a sort of content, as in `contains no Markdown`."""
    return text.lower() in _CATEGORIES or text.lower() == "all caps"


def may_describe(text: str) -> bool:
    """Whether a bare value could be English all the same: `abbreviated`, `Paris anymore`, `2.x`."""
    if len(words := text.split()) > 1:
        return any(word.isalpha() and word.islower() and word not in IN_NAMES for word in words)
    return bool(_DESCRIBING.fullmatch(text))


def is_slip(typed: str, meant: str) -> bool:
    """Whether one name looks like a mistyping of another: its case, separators or one letter."""
    if typed == meant:
        return False
    one, other = sorted((re.sub(r"[\W_]", "", name.casefold()) for name in (typed, meant)), key=len)
    if one == other:
        return True
    if len(other) < 4 or len(other) - len(one) > 1:
        return False
    at = next((n for n, letter in enumerate(one) if letter != other[n]), len(one))
    if other[at].isdigit():
        return False
    if len(one) < len(other):
        return one[at:] == other[at + 1 :]
    is_swap = one[at : at + 2] == other[at : at + 2][::-1] and one[at + 2 :] == other[at + 2 :]
    return is_swap or (len(one) >= 7 and 0 < at < len(one) - 1 and one[at + 1 :] == other[at + 1 :])


def describes_choice(word: str) -> bool:
    """Whether a word before a noun says which one is meant, and does not name it: `nearest`."""
    is_inflected = word.endswith(("ed", "able", "ing")) and word not in _NAMES_ALL_THE_SAME
    is_inflected = is_inflected or bool(re.fullmatch(r"un[a-z]{3,}(?:y|en|ive|own|t|d)", word))
    return is_inflected or is_superlative(word) or word in _CHOOSERS or is_judgement(word)


def is_superlative(word: str) -> bool:
    """`cheapest`, `worst`."""
    return word == "worst" or (word.endswith("est") and word not in _NOUNS_IN_EST)
