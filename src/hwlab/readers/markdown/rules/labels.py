"""What points to a label or to a work: `@sec-name`, `\\ref{x}`, `[@key, p. 7]`."""

import re
from dataclasses import replace

from markdown_it.rules_inline import StateInline

from hwlab.model.tree import Cited, Wording
from hwlab.readers.constructs.catalogue import PREFIXES
from hwlab.readers.markdown.rules.lines import has

_KEY = r"@(?:\{(?P<braced>[^{}\s]+)\}|(?P<key>\w+(?:[-:./+&]+\w+)*))"
_STARTS_A_WORD = r"(?:(?<![\w/@.\\\ue001-])|(?<=-)(?=@[a-zA-Z]{2,3}-))"  # or ends a range
_IN_TEXT = re.compile(rf"{_STARTS_A_WORD}{_KEY}(?: \[(?P<after>(?:pp?|ch|sec|Ch|Sec)[^][@]*)\](?![(\[]))?")
_BRACKETED = re.compile(r"\[([^][]*@[^][]*)\](?!\(|\[(?![^][]*@))")
_ONE_WORK = re.compile(r"([^@;]*@[^;]*?|[^;]+?)(?:;|,(?=\s*-?@)|\Z)", re.DOTALL)
_CITED = re.compile(rf"\s*(?:(?P<before>[^@]*?)\s+)?(?P<unnamed>-)?{_KEY},?\s*(?P<after>[^@]*?)\s*")
COMMAND = re.compile(
    r"~?(\$?)\\(eqref|ref|autoref|[cC]ref|cite[pt]?|(?:paren|auto|text)cite)((?:\[[^][]*\]){0,2})\{([^{}]*)\}\1"
)
_NEGATED = re.compile(r"(?<![\w-])-@")
_WORDINGS = {"eqref": Wording.BRACKETED, "ref": Wording.NUMBER}
_LABEL_PREFIXES = tuple(f"{prefix}-" for prefix in ("sec", "eq", "lst", *PREFIXES))


def command(state: StateInline, found: re.Match[str]) -> None:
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
    worded = has(state, "quarto") and not any(known)
    keys = [work.key[0].lower() + work.key[1:] if worded else work.key for work in works]
    typed, first = found[0], works[0]
    if not any(known) and all(key.startswith(_LABEL_PREFIXES) for key in keys):
        typed = f"@{first.key}" if in_text and found["key"] else typed
        numbered = worded and len(works) == 1 and (first.before or not first.named)
        if not in_text and any(work.after or (work.before and not numbered) for work in works):
            return False
        if not silent:
            negated = worded and state.pending.endswith("-") and _NEGATED.match(state.src, state.pos - 1)
            state.pending = state.pending[:-1] if negated else state.pending + (first.before and f"{first.before}\xa0")
            wording = Wording.NUMBER if numbered or negated else Wording.FULL
            meta = {"labels": keys, "wording": wording, "typed": f"@{first.key}" if numbered else typed}
            state.push("reference", "", 0).meta = meta
    elif any(known) or surroundings.has_bibliography:
        if not silent:
            token = state.push("citation", "", 0)
            token.meta, token.content = {"works": works, "in_text": in_text}, typed
    elif in_text or silent:
        return False
    else:  # only the bracket is taken, so that the rest is read as it always was
        state.push("unknown_citation", "", 0).content, typed = typed, "["
    state.pos += len(typed)
    return True
