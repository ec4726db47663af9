"""The `@step` decorator, and each step's seed."""

import hashlib
from collections.abc import Callable
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])
MARK = "__hwlab_store__"
EACH = "__hwlab_each__"
PER_SECTION = "__hwlab_per_section__"
SAME_SEED = "__hwlab_same_seed__"


@overload
def step(function: Function, /) -> Function: ...
@overload
def step(
    *, store: bool = True, each: str | None = None, same_seed: bool = False, per_section: bool = False
) -> Callable[[Function], Function]: ...
def step(
    function: Any = None,
    /,
    *,
    store: bool = True,
    each: str | None = None,
    same_seed: bool = False,
    per_section: bool = False,
) -> Any:
    """Mark a function of a section's file as a step. It stays an ordinary function that scripts can call.

    Each parameter names another step, a key of `[settings]`, an entry of `[files]`, `seed` or `progress`. With
    `store=False` the value is not kept on disk but made again when needed: use it for what is large and cheap.

    `each` names a parameter whose value is a list or a dict. The function then gets one item at a time, each result is
    cached on its own, and the step's value is the list or dict of the results. Each item has a seed of its own, made
    from its value; with `same_seed` all get the step's, for a paired comparison.

    With `per_section`, each section that imports the function gets a step of its own. In the section `ridge`, the
    function `plot(fit)` is the step `ridge_plot`, and receives `ridge_fit` if there is one, or else `fit`.

    >>> @step
    ... def doubled(draws):
    ...     return 2 * draws
    >>> doubled(3)
    6
    """

    if each is not None and not isinstance(each, str):
        raise TypeError(f'each names a parameter, as in @step(each="width"), got {each!r}')
    if each is not None and not store:
        raise TypeError("each= keeps the result of every item, so it cannot go with store=False")
    if same_seed and each is None:
        raise TypeError('same_seed is for a sweep, as in @step(each="width", same_seed=True)')

    def mark(marked: Function) -> Function:
        if not callable(marked):
            raise TypeError(f"@step marks a function, got {marked!r}; its options go by name, as in @step(store=False)")
        setattr(marked, MARK, store)
        setattr(marked, EACH, each)
        setattr(marked, SAME_SEED, same_seed)
        setattr(marked, PER_SECTION, per_section)
        return marked

    return mark if function is None else mark(function)


def step_seed(report_seed: int, step_name: str) -> int:
    """Return the `seed` that a step receives: below 2³², and the same whatever else runs.

    >>> step_seed(0, "sample") == step_seed(0, "sample") != step_seed(1, "sample")
    True
    """
    return int.from_bytes(hashlib.sha256(f"{report_seed}:{step_name}".encode()).digest()[:4], "big")
