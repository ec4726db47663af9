"""What templates see of the tree. Reports keep their own copies of templates, so these names never change."""

from dataclasses import dataclass, field

from hwlab.config import Author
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


@dataclass
class HeadingView:
    kind: str  # "part" or "heading"
    data: int | None  # a heading's level
    label: str  # its serial number
    number: str
    children: list[Inline]


@dataclass
class DocumentView:
    title: str
    subtitle: str
    author: str
    authors: list[Author]
    date: str
    paper: str
    layout: Layout
    stamp: str
    macros: dict[str, str]
    contents: list[HeadingView] = field(default_factory=list)

    @property
    def affiliated(self) -> bool:
        return any(author.affiliation or author.email for author in self.authors)


def _heading_view(node: Part | Heading) -> HeadingView:
    if isinstance(node, Part):
        return HeadingView("part", None, node.serial, "", node.children)
    return HeadingView("heading", node.level, node.serial, node.number, node.children)


def document_view(document: Document, layout: Layout) -> DocumentView:
    return DocumentView(
        title=document.title,
        subtitle=document.subtitle,
        author=document.author,
        authors=document.authors,
        date=document.date,
        paper=layout.paper,
        layout=layout,
        stamp=document.stamp,
        macros=document.macros,
        contents=[_heading_view(node) for node in document.contents],
    )
