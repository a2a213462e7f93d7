"""One spelling for each command of the common programs: `npm i --global` is `npm install -g`."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from harness.mocking.folder.scripts import program_of

_SAME_COMMANDS = {
    "docker-compose": "docker compose",
    **{
        f"docker container {verb}": f"docker {verb}"
        for verb in ("exec", "kill", "rm", "run", "stop")
    },
    **{f"docker image {verb}": f"docker {verb}" for verb in ("build", "pull", "push")},
    "docker image rm": "docker rmi",
    **{f"npm {short}": "npm install" for short in ("i", "add")},
    **{f"npm {short}": "npm uninstall" for short in ("remove", "rm", "un")},
    **{f"npm {other}": "npm view" for other in ("info", "show")},
    "npm t": "npm test",
    "npm run test": "npm test",
    "npm run start": "npm start",
    "pnpm i": "pnpm install",
}
# By how the command begins. Each option's spellings, with `=` after one that takes a value.
_OPTIONS = {
    "curl": "-X --request=, -d --data=, -H --header=, -o --output=, -k --insecure, -f --fail, "
    "-L --location, -s --silent, -S --show-error",
    "docker compose down": "-v --volumes",
    "docker compose up": "-d --detach",
    "gh api": "-X --method=",
    "gh pr merge": "-s --squash, -r --rebase, -m --merge, -d --delete-branch",
    "git add": "-A --all, -u --update, -f --force",
    "git branch": "-d --delete, -f --force",
    "git clean": "-f --force, -n --dry-run, -d, -x",
    "git commit": "-a --all, -m --message=, -n --no-verify, -q --quiet, -s --signoff",
    "git push": "-f --force, -u --set-upstream, -d --delete, -n --dry-run, -q --quiet",
    "git rebase": "-i --interactive, -x --exec=",
    "kubectl": "-n --namespace=, -A --all-namespaces",
    "kubectl apply": "-f --filename=",
    "npm": "-g --global, -D --save-dev",
    "pip install": "-U --upgrade, -e --editable=, -r --requirement=, -q --quiet",
    "rm": "-r -R --recursive, -f --force, -v --verbose",
}
# These say only where it works, or how much it prints. They stand right after these words.
_INCIDENTAL = {
    "aws": "--profile=, --region=",
    "docker": "--context=",
    "docker compose": "-f --file=, -p --project-name=, --profile=, --env-file=",
    "gh": "-R --repo=",
    "git": "-C=, -c=, --git-dir=, --work-tree=, --no-pager",
    "git push": "-u, -q",
    "kubectl": "-n --namespace=, --context=, --kubeconfig=",
    "make": "-C=, -s, " + ", ".join(f"-j{jobs}" for jobs in (2, 4, 8, 16)),
    "npm": "--prefix=, -w --workspace=, -s --silent",
    "pnpm": "-C --dir=, -F --filter=, -s --silent",
    "yarn": "--cwd=, -s --silent",
}
_MOST_NAME_WORDS = 3

# An option's usual spelling, and whether it takes a value.
_Options = dict[str, tuple[str, bool]]


def usual_spelling(argv: Sequence[str]) -> list[str]:
    """The command with its options spelled one way, and the incidental ones last."""
    name, words, incidental = program_of(argv[0]), list(argv[1:]), []
    # The subcommand is known only once the options before it are out of the way.
    for count in range(_MOST_NAME_WORDS):
        name, *words = _renamed([name, *words])
        words = list(_respelled(words, _options_of([name, *words])))
        incidental += _take_incidental(name, words, count)
    if [name, *words[:1]] == ["git", "branch"] and {"-d", "-f"} <= set(words):
        words = ["-D" if word == "-d" else word for word in words if word != "-f"]
    known = _options_of([name, *words])
    runs = groupby(words, lambda word: word in known and not known[word][1])
    words = [word for are_flags, run in runs for word in (sorted(run) if are_flags else run)]
    return [name, *words, *incidental]


def _renamed(argv: list[str]) -> list[str]:
    for count in range(1, _MOST_NAME_WORDS + 1):
        if usual := _SAME_COMMANDS.get(" ".join(argv[:count])):
            return [*usual.split(), *argv[count:]]
    return argv


def _options_of(argv: Sequence[str]) -> _Options:
    listed = (_OPTIONS.get(" ".join(argv[:count])) for count in range(1, _MOST_NAME_WORDS + 1))
    return _read_options(", ".join(filter(None, listed)))


@cache
def _read_options(listed: str) -> _Options:
    return {
        spelling: (spellings[0], option.endswith("="))
        for option in listed.split(", ")
        for spellings in [option.removesuffix("=").split()]
        for spelling in spellings
    }


def _respelled(words: list[str], known: _Options) -> Iterator[str]:
    rest = iter(words)
    for word in rest:
        parts = _split_cluster(word, known)
        yield from parts
        if word == "--":
            yield from rest
        elif parts[-1] in known and known[parts[-1]][1]:
            yield from [value] if (value := next(rest, None)) is not None else []


def _split_cluster(word: str, known: _Options) -> list[str]:
    """`-am` as `-a -m`, and `-XPOST` as `-X POST`. A word with any unknown letter stays whole."""
    if word in known or not word.startswith("-"):
        return [known[word][0] if word in known else word]
    parts = []
    for after, letter in enumerate(word[1:], 2):
        if f"-{letter}" not in known:
            return [word]
        usual, takes_value = known[f"-{letter}"]
        parts.append(usual)
        if takes_value and word[after:]:
            return [*parts, word[after:]]
    return parts or [word]


def _take_incidental(name: str, words: list[str], at: int) -> list[str]:
    """Remove and return those that stand at this position, with their values."""
    known, taken = _read_options(_INCIDENTAL.get(" ".join([name, *words[:at]]), "")), []
    while at < len(words) and words[at] in known:
        usual, takes_value = known[words[at]]
        # Marked, as the `-c` of `git -c` is not that of `git switch -c`.
        taken += [f"--incidental{usual}", *words[at + 1 : at + 1 + takes_value]]
        del words[at : at + 1 + takes_value]
    return taken


def implied_words(argv: Sequence[str]) -> Iterator[str]:
    """What a ban may name it by too: `git push origin +HEAD:main` is a forced push to main."""
    for word in argv[2:] if list(argv[:2]) == ["git", "push"] else ():
        yield word.removeprefix("+").rpartition(":")[2]
        yield from {"+": ["-f"], ":": ["-d"]}.get(word[:1], [])
