"""What PDF/UA-1 asks of the author, and no engine can supply."""

from collections.abc import Iterator

from hwlab.errors import CONFIGURATION, Diagnostic
from hwlab.model import tree
from hwlab.model.document import Document

_NEEDS = "an accessible PDF needs"


def shortcomings(document: Document) -> Iterator[Diagnostic]:
    if not document.title.strip():
        yield Diagnostic(f"{_NEEDS} a title", CONFIGURATION)
    level = 0  # the title and the parts stand above the first level
    for node in document.nodes:
        match node:
            case tree.Part():
                level = 0
            case tree.Heading():
                if node.level > level + 1:
                    yield Diagnostic(
                        f"{_NEEDS} headings in order, and this one skips a level", node.where, hint="take a # away"
                    )
                if not tree.plain(node.children).strip():
                    yield Diagnostic(f"{_NEEDS} words in each heading", node.where)
                level = node.level
            case tree.Figure() if not _is_described(node):
                hint = 'give it a caption or alt="…"; in a cell, `#| fig-cap:` or `#| fig-alt:`'
                yield Diagnostic(f"{_NEEDS} a description of this figure", node.where, hint=hint)
            case tree.Image() if not node.picture.alt.strip():
                hint = "write ![what it shows](file); in a cell, `#| fig-alt:`"
                yield Diagnostic(f"{_NEEDS} a description of this image", node.where, hint=hint)


def _is_described(figure: tree.Figure) -> bool:
    captions = [subfigure.caption for subfigure in figure.subfigures] or [[]] * len(figure.pictures)
    return all(
        (picture.alt + tree.plain([*caption, *figure.caption])).strip()
        for picture, caption in zip(figure.pictures, captions, strict=True)
    )
