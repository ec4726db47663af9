"""The Jinja environment of prose: its filters, its functions, and its care for values."""

import sys
from collections.abc import Callable
from typing import Any

from jinja2 import Environment, StrictUndefined, pass_context
from jinja2.filters import FILTERS
from jinja2.runtime import Context

from hwlab.model.numbers import as_text, is_number, num, pct
from hwlab.readers.jinja.inserts import tex
from hwlab.readers.jinja.tags import EXPANSION, Tags


@pass_context
def _finalize(context: Context, value: Any) -> Any:
    return context[EXPANSION].value(value)


class _Environment(Environment):
    def getattr(self, obj: Any, attribute: str) -> Any:
        """`table.size` would be the count of cells, even where there is a column of that name."""
        value = super().getattr(obj, attribute)
        pandas = sys.modules.get("pandas")
        if (
            pandas
            and isinstance(obj, pandas.DataFrame)
            and attribute in obj
            and hasattr(pandas.DataFrame, attribute)
            and not callable(value)
        ):
            raise ValueError(f'.{attribute} is both a column and an attribute of DataFrames; write ["{attribute}"]')
        return value


def _checking(name: str) -> Callable[..., str]:
    """A filter of Jinja's that makes text, made to refuse NaN, infinity and None first."""
    original: Callable[..., str] = FILTERS[name]

    @pass_context
    def checked(context: Context, value: Any, *args: Any, **options: Any) -> str:
        value = list(value) if name == "join" else value
        for item in value if name == "join" else (value, *args):
            if item is None or is_number(item):
                as_text(item)
        if name == "join":
            return original(context.eval_ctx, value, *args, **options)
        return original(value, *args, **options)

    return checked


# With autoescape, Jinja hands back prose (a macro's result, a caption) as Markup, which tells it from a computed str.
ENVIRONMENT = _Environment(
    extensions=[Tags],
    undefined=StrictUndefined,
    finalize=_finalize,
    autoescape=True,
    optimized=False,
    keep_trailing_newline=True,
)
ENVIRONMENT.filters |= {"num": num, "pct": pct, "tex": tex}
ENVIRONMENT.filters |= {name: _checking(name) for name in ("format", "join", "string")}
ENVIRONMENT.globals |= {
    f.__name__: f for f in (abs, all, any, enumerate, float, int, len, list, max, min, round, sorted, sum, zip)
}
