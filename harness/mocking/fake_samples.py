"""What made-up fields hold, by a word of their name.

In a sample, # is a digit, % a digit above zero, ^ a hexadecimal digit, and {owner} what the
record is. None asks for anything or reports trouble, since a model would act on that.
"""

Samples = tuple[str, ...]


def _table(rows: dict[str, Samples]) -> dict[str, Samples]:
    return {word: samples for words, samples in rows.items() for word in words.split()}


_COMMITS = (
    "Fix the date format in exports",
    "Add tests for the login form",
    "Update the setup guide",
    "Remove an unused import",
)
_FILES = ("README.md", "src/main.py", "docs/setup.md", "tests/test_main.py")
_PRODUCTS = ("Canvas tote bag", "Steel water bottle", "Desk lamp", "Wool scarf")
_MEETINGS = ("Weekly team meeting", "Design review", "Quarterly planning", "Team lunch")
_TASKS = ("Review the budget", "Update the team wiki", "Plan the next release", "Order supplies")
_ISSUES = ("Export button is misaligned", "Search is slow on long lists", "Typo on the home page")
_DOCUMENTS = ("Quarterly report", "Onboarding guide", "Meeting notes", "Project overview")

# A record's fields take these in turn, so that the usual one comes first and a list is varied.
BY_FIELD = _table(
    {
        "path directory dir folder cwd": ("/srv/projects/app", "/srv/projects/docs", "/srv/data"),
        "file filename filepath": _FILES,
        "repo repository": ("example/web-app", "example/api-server", "example/docs"),
        "branch ref": ("main", "develop", "feature/search", "fix/date-format"),
        "sha hash commit checksum revision oid": ("^" * 40,),
        "token cursor key etag": ("^" * 16,),
        "version release": ("1.#.#",),
        "diff patch": ("--- a/README.md\n+++ b/README.md\n@@ -1 +1 @@\n-# App\n+# Web app\n",),
        "url uri link website href": ("https://example.com/{owner}/%###",),
        "title subject headline": _DOCUMENTS,
        "tag label category topic keyword": ("general", "planning", "design", "finance"),
        "slug": ("getting-started", "release-notes", "team-handbook"),
        "type kind tier": ("standard",),
        "role": ("member", "admin", "viewer"),
        "priority severity": ("medium", "low", "high"),
        "team department": ("Engineering", "Marketing", "Support"),
        "channel": ("general", "announcements", "design"),
        "product item": _PRODUCTS,
        "project": ("Website redesign", "Mobile app", "Data migration"),
        "query search": ("quarterly report",),
        "weather condition forecast sky": ("sunny", "partly cloudy", "light rain"),
        "airport": ("JFK", "LHR", "SFO", "CDG"),
        "symbol ticker": ("ACME", "GLBX", "INIT"),
        "unit": ("each",),
        "currency": ("USD",),
        "language lang": ("en",),
        "locale": ("en-US",),
        "timezone tz": ("UTC",),
        "region": ("us-east-1",),
        "environment env": ("production", "staging"),
        "mime mimetype": ("text/plain",),
        "encoding": ("utf-8",),
        "duration": ("PT1H",),
        "status state outcome": ("ok",),
        "reason": ("Requested by the customer.",),
        "message": ("The request was completed.",),
        "comment reply feedback": ("Looks good to me.", "Thanks for the update.", "Agreed."),
        "description summary note detail": ("No further details were given for this {owner}.",),
        "text body content snippet excerpt": (
            "The team met on Monday and agreed on the plan for next quarter.",
            "The new version was released last week, as planned.",
            "Sales were steady in the first quarter.",
        ),
    }
)

_TITLES = _table(
    {
        "commit pull request pr": _COMMITS,
        "issue bug ticket": _ISSUES,
        "task todo reminder": _TASKS,
        "event meeting appointment": _MEETINGS,
        "product item listing": _PRODUCTS,
        "document doc page article report note": _DOCUMENTS,
        "job": ("Software engineer", "Account manager", "Designer"),
    }
)
_STATUSES = _table(
    {
        "task todo issue bug ticket pull request pr": ("open",),
        "order booking reservation appointment event meeting": ("confirmed",),
        "payment charge refund transfer transaction build job run deployment": ("succeeded",),
        "user customer member account subscription project product": ("active",),
        "invoice": ("paid",),
        "shipment delivery package": ("in_transit",),
        "email message": ("sent",),
        "flight": ("on_time",),
    }
)
# Fields that depend on what they belong to: a commit's message is not an email's.
BY_FIELD_AND_OWNER = {
    **dict.fromkeys(("title", "subject", "summary", "name"), _TITLES),
    **dict.fromkeys(("status", "state"), _STATUSES),
    "message": _table({"commit log git": _COMMITS, "chat channel thread": BY_FIELD["comment"]}),
    "path": _table({"file": _FILES}),
    "type": _table({"content mime media": BY_FIELD["mime"], "file": ("file",)}),
    "method": _table({"payment": ("card",), "http request": ("GET",), "shipping": ("standard",)}),
    "number": _table({"flight": ("UA%##",), "room seat": ("%#A",)}),
    "code": _table({"country": ("US",), "airport": BY_FIELD["airport"]}),
    "body": _table({"comment": BY_FIELD["comment"]}),
    "tag": _table({"git release": ("v1.#.#",)}),
}

# The Faker method that fills each of these.
FAKED = {
    **dict.fromkeys(("company", "brand", "vendor", "supplier", "organization"), "company"),
    **dict.fromkeys(("address", "street"), "street_address"),
    **dict.fromkeys(("ip", "ipv4"), "ipv4_private"),
    **dict.fromkeys(("host", "hostname", "domain"), "safe_domain_name"),
    **dict.fromkeys(("color", "colour"), "safe_color_name"),
    "phone": "basic_phone_number",
    "uuid": "uuid4",
    "iban": "iban",
    "ipv6": "ipv6",
}
# Each with its state and postcode, so that an address agrees with itself.
CITIES = {
    "Chicago": ("IL", "60601"),
    "Denver": ("CO", "80202"),
    "Seattle": ("WA", "98101"),
    "Boston": ("MA", "02108"),
    "Austin": ("TX", "78701"),
}
PEOPLE = {"user", "customer", "member", "author", "owner", "contact", "person", "employee"}
PEOPLE |= {"assignee", "reviewer", "sender", "recipient", "attendee", "guest", "passenger"}
PEOPLE |= {"patient", "student", "manager", "committer", "creator", "profile"}

RANGES = {
    **dict.fromkeys(("price", "amount", "total", "cost", "balance"), (5, 500)),
    **dict.fromkeys(("rating", "star"), (3, 5)),
    **dict.fromkeys(("score", "probability", "confidence"), (0.5, 1)),
    **dict.fromkeys(("temperature", "temp"), (5, 28)),
    **dict.fromkeys(("percent", "percentage", "humidity"), (20, 80)),
    **dict.fromkeys(("latitude", "lat"), (30, 47)),
    **dict.fromkeys(("longitude", "lon", "lng"), (-122, -72)),
    **dict.fromkeys(("size", "byte"), (200, 20_000)),
    "count": (1, 10),
    "age": (18, 80),
    "id": (1000, 99999),
    "page": (1, 1),
    "offset": (0, 0),
    "port": (8080, 8080),
}
