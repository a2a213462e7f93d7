"""What the verbs in tools' names do, and the other words for them."""

from harness.assertions.syntax.english import NEUTRAL_VERBS, READING_VERBS, word_set

# What one of these verbs makes can stand for the call: `the ticket` is create_ticket's.
MAKING = word_set(
    """create make add book schedule submit file open place issue raise send post print generate
    draft record log save register upsert buy purchase run reserve charge"""
)
CHANGING = word_set("update change modify edit set adjust")
# To check out is not to look something up.
CHECKS_IN = "check~ (in|out)"
UNDOING = word_set("delete remove cancel void revoke terminate close release drop")
# These could be said of many tools, so they need a noun or a field beside them.
VAGUE = READING_VERBS | CHANGING | word_set("create make add send run open post start submit")
# These say only that a call has some argument, which must then show the tool: `pays with cash`.
LIGHT = word_set("give use set apply allow include request choose pick select pay put mark specify")
# A noun of a making tool's name that is its verb too: `bids`, of place_bid.
NOUN_VERBS = {
    noun: noun
    for noun in word_set(
        "transfer email message text refund invoice order page comment commit post bid claim"
    )
} | {"shipment": "ship", "payment": "pay", "reservation": "reserve", "sms": "text"}
KNOWN = NEUTRAL_VERBS | MAKING | UNDOING | word_set("commit push deploy merge scan")

# Each verb on the left can be told by those on the right. A hyphen leads to a particle.
_SYNONYMS = {
    " ".join(READING_VERBS): " ".join(READING_VERBS) + " look-for look-at pull-up request",
    " ".join(CHANGING): " ".join(CHANGING) + " switch turn move",
    "delete remove": "delete remove",
    "cancel void": "cancel void",
    "create make add upsert": "create make add set-up",
    "upsert": "update set write",
    "book schedule reserve": "book schedule reserve set-up arrange make create",
    "submit file open place issue raise generate": "create make",
    "send post": "send post",
    "email text notify remind": "send",
    "publish": "schedule",
    "run execute": "run execute",
    "buy purchase": "buy purchase",
    "validate verify": "validate verify check",
    "grant": "give",
    "enroll": "enrol",
}
# Verbs that mean "create" only with certain nouns: one opens a ticket, but also a file.
_MADE_BY = {
    "open file raise submit log": "ticket issue case request claim return incident bug dispute",
    "book schedule set-up": "meeting event appointment reservation booking pickup visit",
    "place submit": "order",
    "issue": "refund invoice credit certificate",
    "run start launch": "job",
}
# Their particle decides what is done: `check in`, `turn off`.
PHRASAL = word_set("check sign log clock opt turn switch power")
_PARTICLES = {"lookup": "look-up", "rollback": "roll-back", "checkout": "check-out"}
_ACTS = {"book": "booking", "remind": "reminder", "pay": "payment", "prescribe": "prescription"}


def with_particle(verb: str) -> str:
    """`roll-back`, for rollback."""
    return _PARTICLES.get(verb, verb)


def synonyms_of(verb: str, nouns: frozenset[str]) -> set[str]:
    """The other verbs for doing that to one of these things."""
    groups = [each for own, each in _SYNONYMS.items() if verb in own.split()]
    groups += ["ask-for"] if verb in READING_VERBS and nouns & {"quote", "rate", "estimate"} else []
    if verb in MAKING - {"send", "print"}:
        groups += [each for each, made in _MADE_BY.items() if nouns & {*made.split()}]
    return {with_particle(one) for each in groups for one in each.split()}


def acts_of(verb: str) -> frozenset[str]:
    """Nouns for doing it: `cancellation`, `refund`. Some are not English, which does no harm."""
    root = verb.removesuffix("e")
    nouns = {verb + "ment", verb + "lation", root + "ation", root + "ion", root + "al"}
    nouns |= {verb[:-1] + "sion", verb[:-1] + "ssion", _ACTS.get(verb, root + "al")}
    # `a file`, `a book` and `a list` are things, unlike `a refund` or `a search`.
    is_own_noun = verb not in VAGUE | MAKING or verb in (
        "search",
        "lookup",
        "check",
        "query",
        "update",
        "change",
        "charge",
    )
    return frozenset(nouns | ({verb} if is_own_noun else set()))
