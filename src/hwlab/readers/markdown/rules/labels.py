"""What points to a label or to a work: `@sec-name`, `\\ref{x}`, `[@key, p. 7]`."""

import re
from dataclasses import replace

from markdown_it.rules_inline import StateInline

from hwlab.model.tree import Cited, Wording
from hwlab.readers.constructs.catalogue import PREFIXES

_KEY = r"@(?:\{(?P<braced>[^{}\s]+)\}|(?P<key>\w+(?:[-:./+&]+\w+)*))"
_STARTS_A_WORD = r"(?:(?<![\w/@.\\\ue001-])|(?<=-)(?=@(?:sec|fig|tbl|eq|thm)-))"  # or ends a range
_IN_TEXT = re.compile(rf"{_STARTS_A_WORD}{_KEY}(?: \[(?P<after>(?:pp?|ch|sec|Ch|Sec)[^][@]*)\](?![(\[]))?")
_BRACKETED = re.compile(r"\[([^][]*@[^][]*)\](?!\(|\[(?![^][]*@))")
_ONE_WORK = re.compile(r"([^@;]*@[^;]*?|[^;]+?)(?:;|,(?=\s*-?@)|\Z)", re.DOTALL)
_CITED = re.compile(rf"\s*(?:(?P<before>[^@]*?)\s+)?(?P<unnamed>-)?{_KEY},?\s*(?P<after>[^@]*?)\s*")
_COMMAND = re.compile(
    r"~?(\$?)\\(eqref|ref|autoref|[cC]ref|cite[pt]?|(?:paren|auto|text)cite)((?:\[[^][]*\]){0,2})\{([^{}]*)\}\1"
)
_WORDINGS = {"eqref": Wording.BRACKETED, "ref": Wording.NUMBER}
_LABEL_PREFIXES = tuple(f"{prefix}-" for prefix in ("sec", "eq", "lst", *PREFIXES))
_LABEL = rf"(?i:{'|'.join(_LABEL_PREFIXES)})\w+(?:[-:.]\w+)*"
_REFERENCE = re.compile(
    rf"(?<![\w@/])(?P<sign>-?)@(?P<label>{_LABEL})|\[(?P<words>[^][@]*?)\s*@(?P<inner>{_LABEL})\](?![(\[])"
)


def command(state: StateInline, silent: bool) -> bool:
    found = _COMMAND.match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    if not silent:
        state.pending += "\xa0" if found[0].startswith("~") else ""
        names = [name.strip() for name in found[4].split(",")] if found[2] not in _WORDINGS else [found[4]]
        if "cite" in found[2]:
            before, after = ["", *found[3][1:-1].split("][")][-2:]
            works = [Cited(name) for name in names]
            works[0] = replace(works[0], before=before)
            works[-1] = replace(works[-1], after=after)
            state.push("citation", "", 0).meta = {"works": works, "in_text": found[2] in ("citet", "textcite")}
        else:
            state.push("reference", "", 0).meta = {"labels": names, "wording": _WORDINGS.get(found[2], Wording.FULL)}
    state.pos = found.end()
    return True


def _cited(parts: dict[str, str]) -> Cited:
    return Cited(parts["key"] or parts["braced"], parts.get("before", ""), parts["after"], not parts.get("unnamed"))


def at_sign(state: StateInline, silent: bool) -> bool:
    """In a report without a `bibliography`, an @ before an unknown name is text, as in @someone."""
    if state.src[state.pos] not in "@[" or state.linkLevel:
        return False
    in_text = state.src[state.pos] == "@"
    found = (_IN_TEXT if in_text else _BRACKETED).match(state.src, state.pos, state.posMax)
    if found is None:
        return False
    parts = [found] if in_text else [_CITED.fullmatch(part) for part in _ONE_WORK.findall(found[1])]
    works = [_cited(part.groupdict("")) for part in parts if part]
    if len(works) < len(parts):
        return False
    surroundings = state.env["surroundings"]
    known = [work.key in surroundings.works for work in works]
    if not any(known) and all(work.key[0].isdecimal() for work in works):  # as in "recall @5"
        return False
    labels = not any(known) and all(work.key.startswith(_LABEL_PREFIXES) for work in works)
    if labels and not any(work.before or work.after for work in works):
        kind, meta = "reference", {"labels": [work.key for work in works], "wording": Wording.FULL, "typed": found[0]}
    elif not labels and (any(known) or surroundings.has_bibliography):
        kind, meta = "citation", {"works": works, "in_text": in_text}
    elif not labels and not in_text:
        kind, meta = "unknown_citation", {}
    else:
        return False
    if kind == "unknown_citation":  # only the bracket is taken, so that the rest is read as it always was
        if silent:
            return False
        state.push(kind, "", 0).content = found[0]
        state.pos += 1
        return True
    if not silent:
        token = state.push(kind, "", 0)
        token.meta, token.content = dict(meta), found[0]
    state.pos = found.end()
    return True


def worded_reference(state: StateInline, silent: bool) -> bool:
    """`@fig-x` and `@Fig-x`; `-@fig-x` for the number alone; `[Plot @fig-x]` for another word."""
    found = _REFERENCE.match(state.src, state.pos, state.posMax)
    label = found and (found["label"] or found["inner"])
    if not found or not label or state.linkLevel or label in state.env["surroundings"].works:
        return False
    if silent and found["inner"]:
        return False
    if not silent:
        words = found["sign"] or found["words"]
        state.pending += f"{words}\xa0" if words and words != "-" else ""
        meta = {"labels": [label[0].lower() + label[1:]], "wording": Wording.NUMBER if words else Wording.FULL}
        state.push("reference", "", 0).meta = meta | {"typed": f"@{label}"}
    state.pos = found.end()
    return True
