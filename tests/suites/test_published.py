import json

import pytest
from jsonschema import Draft202012Validator

from harness.documents.reading import read_document
from harness.suites.file_format import published_schema


def is_valid(kind, document):
    return Draft202012Validator(json.loads(published_schema(kind))).is_valid(document)


@pytest.mark.parametrize("kind", ["suite", "tools"])
def test_the_published_files_are_current(repository, kind):
    name = f"docs/schemas/{kind}.schema.json"
    published = (repository / name).read_text(encoding="utf-8")
    assert published == published_schema(kind), f"Run: harness check --schema {kind} > {name}"


def test_the_sample_fits_them(repository):
    sample = repository / "harness/scaffold/sample"
    assert is_valid("suite", read_document(sample / "cases.json") | {"$schema": "x"})
    assert is_valid("tools", read_document(sample / "tools.yaml"))


@pytest.mark.parametrize(
    ("kind", "document"),
    [
        ("suite", {"evals": [{"id": 1}]}),
        ("suite", {"evals": [{"prompt": "Hi", "threshold": 2}]}),
        ("suite", [{"prompt": "Hi", "mocks": {"a": {"return": 1}}}]),
        ("tools", [{"name": "a b"}]),
        ("tools", {"tools": [{"name": "a", "mock": {"returns": 1, "error": "x"}}]}),
    ],
)
def test_they_refuse_what_the_loader_refuses(kind, document):
    assert not is_valid(kind, document)


@pytest.mark.corpus
def test_the_public_suites_fit(corpus):
    paths = list((corpus / "evals-json").glob("*.json"))
    assert paths
    assert [path.name for path in paths if not is_valid("suite", read_document(path))] == []
