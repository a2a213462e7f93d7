"""Jinja, fenced in: JSON data, no side effects, and nothing that grows without bound."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, date, datetime
from functools import cache, lru_cache
from typing import Any

from jinja2 import ChainableUndefined, StrictUndefined, TemplateSyntaxError, Undefined, meta, nodes
from jinja2.runtime import Context, LoopContext
from jinja2.sandbox import SandboxedEnvironment

from harness.core.errors import TemplateError
from harness.core.files import to_json
from harness.core.lazy_regex import lazy_regex
from harness.jsondata.values import copy_json
from harness.templates.clock import Elapsed

MAX_SIZE = 1_000_000
MAX_LOOPS = 100_000

# These pad to any width, or give a different answer each time.
_DROPPED_FILTERS = ("center", "indent", "wordwrap", "batch", "slice", "random", "urlize")
_DICT_METHODS = ("get", "items", "keys", "values")
_CASE_CHANGES = ("lower", "upper", "title", "capitalize")
_TEXT_METHODS = (*_CASE_CHANGES, "strip", "split", "startswith", "endswith")
_TIME_METHODS = ("date", "isoformat", "strftime", "timestamp", "weekday", "replace")
_TIME_FIELDS = ("year", "month", "day", "hour", "minute", "second")
_WIDE_FORMAT = lazy_regex(r"%(\([^)]*\))?[-+ #.\d]*(\d{4}|\*)")


class Missing(ChainableUndefined):
    """A field that is not there: null, as is anything worked out from it."""

    __slots__ = ()

    def json_form(self) -> None:
        return None

    def _stay(self, *_: Any, **__: Any) -> Any:
        return self

    def _no(self, _: Any) -> Any:
        return False

    __call__ = __round__ = __abs__ = __neg__ = _stay
    __lt__ = __le__ = __gt__ = __ge__ = _no


class _Sandbox(SandboxedEnvironment):
    intercepted_binops = frozenset(("+", "-", "*", "/", "//", "%", "**"))

    def getattr(self, obj: Any, attribute: str) -> Any:
        return self.getitem(obj, attribute)

    def getitem(self, obj: Any, argument: Any) -> Any:
        """Keys and indexes of data, and a few harmless methods: `params.items` is the key."""
        if isinstance(obj, LoopContext) or _is_offered(obj, argument):
            return super().getattr(obj, argument)
        try:
            return obj[argument]
        except (TypeError, LookupError):
            return self.undefined(obj=obj, name=argument)

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        if isinstance(function, Undefined):
            owner, name = function._undefined_obj, function._undefined_name
            if isinstance(owner, dict) and name in _DICT_METHODS:
                function = getattr(owner, name)
            elif isinstance(owner, str) and name in ("replace", "join"):
                return _replace(owner, *args) if name == "replace" else _join(args[0], owner)
            elif isinstance(owner, str | list | int | float | date):
                raise TemplateError(f"the method {name} is not available in templates.")
        return super().call(context, function, *args, **kwargs)

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        for operand in (left, right):
            if operand is None or isinstance(operand, Missing):
                return operand
        if operator in "+-" and isinstance(left, datetime) and isinstance(right, Elapsed):
            return self.binop_table[operator](left.astimezone(UTC), right).astimezone(left.tzinfo)
        if operator == "%" and isinstance(left, str):
            return _format(left, right)
        _limit(_size_after(operator, left, right))
        return self.binop_table[operator](left, right)


def _is_offered(obj: Any, name: Any) -> bool:
    if isinstance(obj, str):
        return name in _TEXT_METHODS
    return isinstance(obj, date) and (name in _TIME_METHODS or name in _TIME_FIELDS)


def _size_after(operator: str, left: Any, right: Any) -> int:
    if operator == "**" and isinstance(left, int) and isinstance(right, int):
        return left.bit_length() * right * 100
    for sequence, other in ((left, right), (right, left)):
        if isinstance(sequence, str | list | tuple) and operator == "*" and isinstance(other, int):
            return len(_as_text(sequence)) * other
    return 0


def _limit(size: int) -> None:
    if size > MAX_SIZE:
        raise TemplateError(f"it would make a value past the limit of {MAX_SIZE:,} characters.")


def _as_text(value: Any) -> str:
    plain = copy_json(value)
    return "" if plain is None else plain if isinstance(plain, str) else to_json(plain)


def _format(pattern: str, values: Any) -> str:
    if _WIDE_FORMAT.search(pattern):
        raise TemplateError("a format's width is past the limit of 999.")
    return str(pattern % values)


def _replace(value: Any, old: str, new: str, count: int = -1) -> str:
    text = _as_text(value)
    _limit(text.count(old) * len(new))
    return text.replace(old, new, count)


def _join(items: Iterable[Any], separator: str = "", attribute: str | None = None) -> str:
    parts = [_as_text(item[attribute] if attribute else item) for item in items]
    _limit(len(parts) * len(separator))
    return separator.join(parts)


def _null_safe(convert: Callable[..., Any]) -> Callable[..., Any]:
    def apply(value: Any, *args: Any, **kwargs: Any) -> Any:
        is_null = value is None or isinstance(value, Missing)
        return value if is_null else convert(value, *args, **kwargs)

    return apply


def _limited_range() -> Callable[..., range]:
    """`range`, with one limit for a whole template, so that nested loops cannot multiply it."""
    left = MAX_LOOPS

    def limited(*bounds: int) -> range:
        nonlocal left
        numbers = range(*bounds)
        left -= len(numbers)
        if left < 0:
            raise TemplateError(f"it would count past the limit of {MAX_LOOPS:,}.")
        return numbers

    return limited


@cache
def _sandbox(strict: bool) -> _Sandbox:
    sandbox = _Sandbox(
        undefined=StrictUndefined if strict else Missing,
        finalize=_as_text,
        keep_trailing_newline=True,
        optimized=False,
    )
    sandbox.globals.clear()
    filters: dict[str, Any] = sandbox.filters
    for name in _DROPPED_FILTERS:
        del filters[name]
    for name in ("int", "float", "round", "abs", "trim", *_CASE_CHANGES):
        filters[name] = _null_safe(filters[name])
    filters.update(
        format=lambda pattern, *values: _format(pattern, values),
        join=_join,
        replace=_replace,
        string=_as_text,
        tojson=lambda value: to_json(copy_json(value)),
    )
    return sandbox


class Template:
    """A compiled template. One that is a single expression gives a JSON value, not its text."""

    def __init__(self, source: str, strict: bool) -> None:
        sandbox = _sandbox(strict)
        tree = sandbox.parse(source)
        self.names = sorted(meta.find_undeclared_variables(tree) - {"range"})
        # Each `name.field` that it reads, such as ("params", "title").
        self.fields = _fields(tree)
        expression = _only_expression(tree)
        self._keeps_type = expression is not None
        if expression is not None:
            tree = nodes.Template([nodes.Assign(nodes.Name("value", "store"), expression)])
        tree.set_lineno(1).set_environment(sandbox)
        self._template = sandbox.from_string(tree)

    def render(self, names: Mapping[str, Any]) -> Any:
        context = self._template.new_context({**names, "range": _limited_range()}, shared=True)
        try:
            parts, size = [], 0
            for part in self._template.root_render_func(context):
                size += len(part)
                _limit(size)
                parts.append(part)
            return copy_json(context.vars["value"]) if self._keeps_type else "".join(parts)
        except TemplateError:
            raise
        except Exception as error:  # An expression can raise whatever Python's operators do.
            raise TemplateError(f"{str(error).rstrip('.')}.") from None


@lru_cache(maxsize=16384)
def compiled(source: str, strict: bool) -> Template:
    """The template for this source, from a cache. Raises TemplateError if it is malformed."""
    try:
        return Template(source, strict)
    except TemplateSyntaxError as error:
        raise TemplateError(f"it is malformed: {(error.message or '').rstrip('.')}.") from None
    except (RecursionError, SyntaxError, ValueError):
        raise TemplateError("it is nested too deeply, or holds too long a number.") from None


def _only_expression(tree: nodes.Template) -> nodes.Expr | None:
    if len(tree.body) != 1 or not isinstance(tree.body[0], nodes.Output):
        return None
    parts = tree.body[0].nodes
    # A YAML block ends with a newline that its author does not mean.
    if isinstance(parts[-1], nodes.TemplateData) and parts[-1].data == "\n":
        parts = parts[:-1]
    return parts[0] if len(parts) == 1 and not isinstance(parts[0], nodes.TemplateData) else None


def _fields(tree: nodes.Template) -> list[tuple[str, str]]:
    methods = [call.node for call in tree.find_all(nodes.Call)]
    fields = []
    for node in tree.find_all((nodes.Getattr, nodes.Getitem)):
        match node:
            case nodes.Getattr(node=nodes.Name(name=name), attr=field) if node not in methods:
                fields.append((name, field))
            case nodes.Getitem(node=nodes.Name(name=name), arg=nodes.Const(value=str(field))):
                fields.append((name, field))
    return fields
