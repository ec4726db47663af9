"""Numbers a document's headings, tables, figures, equations and citations, and checks what refers to them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from hwlab.document.fonts import Fonts
from hwlab.document.formulas import Formulas
from hwlab.document.tree import Document, Node, Question, plain, walk
from hwlab.errors import BuildError, raise_all, suggestion

_NAMES = {"table": "Table", "figure": "Figure", "display": "Equation"}
_QUESTION = re.compile(
    r"(?:(?:Question|Problem|Exercise|Task)\s+)?((?:[A-Z]\.?)?\d+(?:\.\w+)*(?:\(\w+\)|[a-z])?)[.:)]?(?:\s|$)"
)


def labels_in(nodes: Iterable[Node]) -> set[str]:
    return {label for node in walk(nodes) if node.kind in _NAMES for label in (node.label, *node.aliases)} - {""}


def check_outline(nodes: list[Node], labels: Collection[str], fonts: Fonts, formulas: Formulas) -> None:
    """What can be found before any step has run."""
    problems = list(missing_characters(walk(nodes), fonts))
    for node in walk(nodes):
        if (
            node.kind == "ref"
            and node.label not in labels
            and not any("*" in label or "…" in label for label in labels)
        ):
            problems.append(_broken(node, labels))
        elif node.kind in ("math", "display"):
            try:
                formulas.check(node)
            except BuildError as error:
                problems.append(error)
    raise_all(problems)


def missing_characters(nodes: Iterable[Node], fonts: Fonts) -> Iterable[BuildError]:
    for node in nodes:
        if node.kind not in ("math", "display") and not (node.text.isascii() and node.text.isprintable()):
            for char in fonts.lacking(node.text)[:3]:
                name = unicodedata.name(char, "unnamed")
                yield BuildError(f"hwlab's fonts lack {char!r} (U+{ord(char):04X}, {name})", node.where)


def _broken(node: Node, labels: Collection[str]) -> BuildError:
    message = f"broken cross-reference: no table, figure or equation is labelled {node.label!r}"
    return BuildError(message + suggestion(node.label, labels), node.where)


def reference_list(body: list[Node], references: Mapping[str, Mapping[str, Any]]) -> list[Node]:
    """Number the citations in order of appearance, and return the section that lists them."""
    order: dict[str, int] = {}
    for node in walk(body):
        if node.kind == "cite":
            node.text = "[{}]".format(", ".join(str(order.setdefault(key, len(order) + 1)) for key in node.data))
    items = []
    for key, number in order.items():
        entry = references[key]
        tail = ", ".join(str(entry[field]) for field in ("venue", "year") if field in entry)
        words = [
            Node("text", f"{entry['author'].rstrip('.')}. " if "author" in entry else ""),
            Node("em", children=[Node("text", entry["title"])]),
            Node("text", ("" if entry["title"][-1] in ".?!" else ".") + (f" {tail}." if tail else "") + " "),
        ]
        if "url" in entry:
            words.append(Node("link", children=[Node("text", entry["url"])], data=entry["url"]))
        for word in walk(words):
            word.where = "report.toml"
        items.append(Node("item", children=words, label=key, number=str(number)))
    heading = Node("heading", children=[Node("text", "References")], data=1)
    return [heading, Node("references", children=items)] if items else []


def lift_headings(nodes: list[Node]) -> None:
    """The shallowest heading that the author uses becomes level 1."""
    headings = [node for node in walk(nodes) if node.kind == "heading"]
    top = min((node.data for node in headings), default=1)
    for node in headings:
        node.data = min(node.data - top + 1, 4)


def number(document: Document, elsewhere: Collection[str], fonts: Fonts) -> None:
    """`elsewhere` holds the labels in sections that a draft leaves out."""
    counts: Counter[str] = Counter()
    shared: dict[str, Node] = {}
    for node in document.nodes():
        node.text = node.text if node.kind in ("math", "display") else unicodedata.normalize("NFC", node.text)
        if node.kind in _NAMES and (node.label or node.children or node.kind == "figure"):
            counts[node.kind] += 1
            node.number = str(counts[node.kind])
            for label in dict.fromkeys(filter(None, (node.label, *node.aliases))):
                if document.targets.setdefault(label, node) is not node:
                    shared[label] = node
    problems = list(missing_characters(document.nodes(), fonts))
    for node in document.nodes():
        if node.kind != "ref":
            continue
        if node.label in shared:
            places = f"{document.targets[node.label].where} and {shared[node.label].where}"
            problems.append(BuildError(f'{node.label!r} labels both {places}; give one label="another"', node.where))
        elif target := node.data or document.targets.get(node.label):
            shown = f"({target.number})" if target.kind == "display" else target.number
            node.data, node.text = target, "" if node.children else f"{_NAMES[target.kind]}\xa0{shown}"
        elif node.label in elsewhere:
            node.kind, node.text, node.marked = "text", "??", True
        else:
            problems.append(_broken(node, document.targets))
    problems += [
        BuildError(f"duplicate \\label {label!r}: it is also at {document.targets[label].where}", node.where)
        for label, node in shared.items()
        if node.kind == "display"
    ]
    raise_all(problems)
    _find_questions(document)


def _find_questions(document: Document) -> None:
    """Give each heading a serial `label`, and each numbered one the stretch of headings that answers it."""
    headings = [node for node in (*document.front, *document.body) if node.kind in ("part", "heading")]
    part = ""
    for serial, node in enumerate(headings):
        if node.kind == "part":
            part, node.label = node.label, str(serial)
            continue
        node.label = str(serial)
        if found := _QUESTION.match(plain(node.children)):
            node.number = found[1]
            later = (at for at in range(serial + 1, len(headings)) if (headings[at].data or 0) <= node.data)
            document.questions.append(Question(node, part, next(later, len(headings)) - 1))
