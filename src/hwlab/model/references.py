"""Words each cross-reference, as in "Table 2" or "Tables 5–7"."""

from collections.abc import Collection, Iterable
from functools import partial

from hwlab.errors import Findings, suggestion
from hwlab.model.numbering import Labels
from hwlab.model.rewriting import Changes, remembered, select
from hwlab.model.tree import Inline, Jump, Node, Reference, Target, Text, Wording

_PLURALS = {"Appendix": "Appendices", "Corollary": "Corollaries"}


def broken(reference: Reference, labels: Collection[str]) -> list[str]:
    """A message for each of its labels that nothing has."""
    if reference.optional:
        return []
    if reference.typed and not any(label.startswith("sec-") for label in labels):
        return []  # in a report that labels no section, @sec-name may be meant as text
    offered = [label for label in labels if label.isprintable()]
    return [
        f"broken cross-reference: nothing is labelled {label!r}{suggestion(label, offered)}"
        for label in reference.labels
        if label not in labels
    ]


def reference_wordings(
    blocks: Iterable[Node], labels: Labels, elsewhere: Collection[str], findings: Findings
) -> Changes:
    """`elsewhere` holds the labels in sections that a draft leaves out."""
    for label, targets in labels.items():
        if len(targets) > 1 and targets[-1].word == "Equation":
            findings.fault(f"duplicate \\label {label!r}: it is also at {targets[0].where}", targets[-1].where)
    known = {*labels, *elsewhere}
    words: dict[Reference, list[Inline]] = {}
    for reference in dict.fromkeys(select(blocks, Reference)):
        if all(label in labels for label in reference.labels):
            targets = [_only_target(label, labels, reference, findings) for label in reference.labels]
            _check_range(reference, targets, findings)
            words[reference] = remembered(reference, "words", targets, partial(_worded, reference, targets))
        elif all(label in known for label in reference.labels):
            words[reference] = [Text("??", where=reference.where, marked=True)]
        elif messages := broken(reference, known):
            for message in messages:
                findings.fault(message, reference.where)
        elif reference.children:
            findings.note(f"nothing is labelled {reference.labels[0]!r}, so this link leads nowhere", reference.where)
        else:
            words[reference] = [Text(reference.typed, where=reference.where, marked=reference.marked)]
            findings.note(f"nothing has this label, so {reference.typed} is printed as it is", reference.where)
    return {reference: {"children": children} for reference, children in words.items()}


def _only_target(label: str, labels: Labels, reference: Reference, findings: Findings) -> Target:
    first, *others = labels[label]
    if others:
        message = f'{label!r} labels both {first.where} and {others[0].where}; give one label="another"'
        findings.fault(message, reference.where)
    return first


def _check_range(reference: Reference, targets: list[Target], findings: Findings) -> None:
    is_worded = reference.through and not reference.children and reference.wording is Wording.FULL
    if is_worded and targets[0] != targets[-1] and not _are_of_one_kind(targets):
        findings.fault("the ends of a range must be of one kind, and numbered", reference.where)


def _are_of_one_kind(targets: list[Target]) -> bool:
    return all(target.word and target.word == targets[0].word for target in targets)


def _worded(reference: Reference, targets: list[Target]) -> list[Inline]:
    def text(words: str) -> Text:
        return Text(words, where=reference.where, marked=reference.marked)

    def jump(target: Target, word: str = "") -> Jump:
        return Jump([text(f"{word}\xa0" if word else ""), text(target.number)], target, by_number=True)

    first = targets[0]
    if reference.children:
        return [Jump(reference.children, first)]
    if reference.wording is not Wording.FULL:
        bare = first.number[1:-1] if first.number.startswith("(") and first.number.endswith(")") else first.number
        shown = bare if reference.wording is Wording.NUMBER else f"({bare})"
        return [jump(first) if shown == first.number else Jump([text(shown)], first)]
    targets = list({target.anchor: target for target in targets}.values())
    if len(targets) == 1 or not _are_of_one_kind(targets):
        return _listed([[jump(target, target.word)] for target in targets], reference)
    runs = [targets] if reference.through else _runs(targets)
    items: list[list[Inline]] = []
    for run in runs:
        if len(run) > 2 or reference.through:
            items.append([jump(run[0]), text("–"), jump(run[-1])])
        else:
            items += [[jump(target)] for target in run]
    return [text(_PLURALS.get(first.word, f"{first.word}s") + "\xa0"), *_listed(items, reference)]


def _runs(targets: list[Target]) -> list[list[Target]]:
    """Group the targets whose numbers follow one another."""
    runs: list[list[Target]] = []
    for target in targets:
        previous = runs[-1][-1].number.strip("()") if runs else ""
        if previous.isdecimal() and target.number.strip("()") == str(int(previous) + 1):
            runs[-1].append(target)
        else:
            runs.append([target])
    return runs


def _listed(items: list[list[Inline]], reference: Reference) -> list[Inline]:
    nodes = list(items[0])
    for item in items[1:]:
        nodes += [Text(" and " if item is items[-1] else ", ", marked=reference.marked), *item]
    return nodes
