"""Templates inside JSON values, for mocks and scripts. Only the author's text is ever evaluated."""

from collections.abc import Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from harness.core.errors import TemplateError, did_you_mean

if TYPE_CHECKING:
    from harness.templates.sandbox import Template


def _is_template(value: Any) -> bool:
    return isinstance(value, str) and ("{{" in value or "{%" in value)


def render(value: Any, names: Mapping[str, Any], *, strict: bool = False) -> Any:
    """A copy of `value` with its templates filled in. A missing field is null, unless `strict`."""
    if isinstance(value, dict):
        return {key: render(item, names, strict=strict) for key, item in value.items()}
    if isinstance(value, list):
        return [render(item, names, strict=strict) for item in value]
    if _is_template(value):
        return compile_checked(value, names, strict=strict).render(names)
    return value


def compile_checked(source: str, names: Collection[str], *, strict: bool = False) -> "Template":
    """The compiled template, if it is well formed and uses only these names."""
    from harness.templates.sandbox import compiled

    template = compiled(source, strict)
    for name in template.names:
        if name == "now" and name not in names:
            raise TemplateError('it uses now, but the suite sets no clock. Add "now" to the suite.')
        if name not in names:
            raise TemplateError(f"it uses the unknown name {name}. {did_you_mean(name, names)}")
    return template


def templates_in(value: Any) -> Iterator[str]:
    """Each string with template syntax, at any depth of a JSON value."""
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from templates_in(item)
    elif _is_template(value):
        yield value
