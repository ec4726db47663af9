"""Words each citation, and lists the works that are cited."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import pairwise

from hwlab.errors import BuildError, Findings
from hwlab.model.numbering import lettered
from hwlab.model.rewriting import Changes, remembered, select
from hwlab.model.tree import (
    Bibliography,
    Block,
    Citation,
    Cited,
    Entry,
    Heading,
    Inline,
    Jump,
    Node,
    Target,
    Text,
    plain,
)
from hwlab.model.works import Work


def citation_wordings(
    nodes: Iterable[Node], look_up: Callable[[str], Work], numbered: bool, findings: Findings
) -> tuple[Changes, list[Block]]:
    """Also return the section that lists the works: in order of first citation if `numbered`, else by author."""
    citations = select(nodes, Citation)
    keys = dict.fromkeys(cited.key for citation in citations for cited in citation.works)
    works = {}
    for key in keys:
        try:
            works[key] = look_up(key)
        except BuildError as error:
            findings.fault(error)
    if not works or len(works) < len(keys):
        return {}, []
    if numbered:
        signs = {key: str(position) for position, key in enumerate(works, 1)}
    else:
        works = dict(sorted(works.items(), key=lambda item: item[1].order))
        signs = _years(works)
    targets = {
        key: Target("", signs[key], f"reference-{position}", works[key].where) for position, key in enumerate(works, 1)
    }

    def words(citation: Citation) -> list[Inline]:
        subject = numbered, [(works[cited.key].authors, targets[cited.key]) for cited in citation.works]
        return remembered(citation, "words", subject, lambda: _worded(citation, works, targets, numbered))

    changes: Changes = {citation: {"children": words(citation)} for citation in citations}
    entries = [Entry(_entry(work, "" if numbered else signs[key]), targets[key]) for key, work in works.items()]
    return changes, [Heading([Text("References")], level=1), Bibliography(entries, numbered)]


def with_works(body: list[Block], works: list[Block]) -> list[Block]:
    """The list goes under an empty heading of the author's that calls for it, or else at the end."""
    for at, (node, following) in enumerate(pairwise([*body, None]), 1):
        title = plain(node.children).strip().lower() if isinstance(node, Heading) else ""
        if title in ("references", "bibliography", "works cited") and isinstance(following, Heading | None):
            return [*body[:at], *works[1:], *body[at:]]
    return [*body, *works]


def _years(works: dict[str, Work]) -> dict[str, str]:
    """Works that would be cited alike get 1982a and 1982b."""
    alike = defaultdict(list)
    for key, work in works.items():
        alike[work.authors, work.year or "n.d."].append(key)
    years = {}
    for (_, year), keys in alike.items():
        for position, key in enumerate(keys, 1):
            years[key] = year if len(keys) == 1 else f"{year}{lettered(position).lower()}".replace("n.d.", "n.d.-")
    return years


def _entry(work: Work, year: str) -> list[Inline]:
    if not year:
        return [Text(f"{work.byline}. " if work.byline else "", where=work.where), *work.details]
    names = re.sub(r"\bet al$", "et al.", work.byline or work.authors)
    return [Text(f"{names} ({year}). ", where=work.where), *work.undated]


def _worded(citation: Citation, works: dict[str, Work], targets: dict[str, Target], numbered: bool) -> list[Inline]:
    def text(words: str) -> Text:
        return Text(words, where=citation.where, marked=citation.marked)

    def one(cited: Cited) -> list[Inline]:
        target = targets[cited.key]
        named = cited.named and not (numbered or citation.in_text)
        shown = f"{works[cited.key].authors}, {target.number}" if named else target.number
        before, after = cited.before and f"{cited.before} ", cited.after and f", {cited.after}"
        return [text(before), Jump([text(shown)], target, by_number=numbered), text(after)]

    bare = numbered and not any(cited.before or cited.after for cited in citation.works)
    inner = one(citation.works[0])
    for cited in citation.works[1:]:
        inner += [text(", " if bare else "; "), *one(cited)]
    opening, closing = "[]" if numbered else "()"
    if citation.in_text:
        opening = f"{works[citation.works[0].key].authors}\xa0{opening}"
    return [text(opening), *inner, text(closing)]
