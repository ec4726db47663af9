"""What templates see of the tree. Reports keep their own copies of templates, so these names never change."""

from dataclasses import dataclass, field
from types import SimpleNamespace

from hwlab.config.layout import Layout
from hwlab.model.document import Document
from hwlab.model.tree import Heading, Inline, Part, Picture, Target


@dataclass
class ExhibitView:
    """A table or a figure."""

    number: str  # or "", for a table without one
    children: list[Inline]  # the caption, for the filter `prose`
    label: str
    short: bool = False  # whether the caption fits on one line


@dataclass
class PictureView:
    """One of a figure's pictures. Each writer adds the names for its file and its width."""

    picture: Picture
    share: float  # of the figure's width
    alt: str
    letter: str = ""
    caption: list[Inline] = field(default_factory=list)
    target: Target | None = None


def heading_view(node: Part | Heading) -> SimpleNamespace:
    """An entry of the contents."""
    if isinstance(node, Part):
        return SimpleNamespace(kind="part", data=None, label=node.serial, number="", children=node.children)
    return SimpleNamespace(
        kind="heading", data=node.level, label=node.serial, number=node.number, children=node.children
    )


def document_view(document: Document, layout: Layout) -> SimpleNamespace:
    return SimpleNamespace(
        title=document.title,
        subtitle=document.subtitle,
        author=document.author,
        authors=document.authors,
        affiliated=any(author.affiliation or author.email for author in document.authors),
        date=document.date,
        paper=layout.paper,
        layout=layout,
        stamp=document.stamp,
        macros=document.macros,
        contents=[heading_view(node) for node in document.contents],
    )
