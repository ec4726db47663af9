"""The lines of an algorithm: their depth, and their keywords in bold."""

import re
from dataclasses import replace

from hwlab.model.tree import AlgorithmLine, Inline, Strong, Text

_CLOSING_WORDS = "for|while|if|loop|function|procedure"
_OPENING = re.compile(
    rf"(?:for(?: each| all)?|while|repeat|until|(?:else )?if|else|end(?: (?:{_CLOSING_WORDS}))?|return|break|continue"
    r"|function|procedure)\b(?!-)|(?:inputs?|outputs?|require|ensure):",
    re.IGNORECASE,
)
_ENDING = re.compile(r"(?<=\s)(?:do|then)$")


def algorithm_lines(lines: list[tuple[int, list[Inline]]]) -> list[AlgorithmLine]:
    """Each line comes with its indentation. As in Python, any further indentation is one level."""
    result = []
    indents: list[int] = []
    for indent, nodes in lines:
        if nodes:  # a comment leaves none
            indents = [*(outer for outer in indents if outer < indent), indent]
            result.append(AlgorithmLine(_with_keywords(nodes), len(indents) - 1, where=nodes[0].where))
    return result


def _with_keywords(nodes: list[Inline]) -> list[Inline]:
    first = nodes[0]
    if not isinstance(first, Text) or not _OPENING.match(first.text):
        return nodes
    *nodes, last = [*_bold(first, _OPENING.match(first.text)), *nodes[1:]]
    return [*nodes, *(_bold(last, _ENDING.search(last.text)) if isinstance(last, Text) else [last])]


def _bold(node: Text, word: re.Match[str] | None) -> list[Inline]:
    if word is None:
        return [node]
    before, after = node.text[: word.start()], node.text[word.end() :]
    return [replace(node, text=before), Strong([replace(node, text=word[0])]), replace(node, text=after)]
