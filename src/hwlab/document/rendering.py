"""One run of a prose template: what its tags and expressions do."""

import io
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from jinja2 import Undefined
from markupsafe import Markup

from hwlab.document import marks
from hwlab.document.markdown import Reader
from hwlab.document.numbers import Number, as_text, is_number
from hwlab.document.tables import as_frame, grid_of
from hwlab.document.tex import readable
from hwlab.document.tree import TEXT_WIDTH, Image, Node, plain
from hwlab.errors import suggestion
from hwlab.files import digest

Caller = Callable[[], str]


@dataclass
class Surroundings:
    """What prose can reach besides values."""

    read_file: Callable[[str], bytes]
    source_of: Callable[[str], str]
    references: Mapping[str, Any]


@dataclass
class Claim:
    key: tuple[str, str, int]  # the same under every seed: file, tag, and which time round a loop
    where: str
    names: set[str]
    holds: bool
    values: list[str]
    sentence: list[Node]

    def describe(self) -> str:
        words = readable(plain(self.sentence))
        return "\n  ".join([f"{self.where}: false claim: {words}", *self.values])


@dataclass
class Shown:
    """A table before it is formatted."""

    node: Node
    frame: Any
    options: dict[str, Any]
    names: set[str]


def image_of(name: str, data: bytes, alt: str = "") -> Image:
    from PIL import Image as Pixels

    try:
        with Pixels.open(io.BytesIO(data), formats=["PNG", "JPEG"]) as pixels:
            width, suffix = 72 * pixels.width / (pixels.info.get("dpi", (0,))[0] or 96), pixels.format
            pixels.verify()
    except (OSError, SyntaxError):
        raise ValueError(f"{name} is not a whole PNG or JPEG image") from None
    stem = name if re.fullmatch(r"\w+", name, re.ASCII) else f"image-{digest(data)[:12]}"
    return Image(f"{stem}.{'png' if suffix == 'PNG' else 'jpg'}", data, min(width, TEXT_WIDTH), alt)


def _defined(value: Any) -> Any:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def label_of(expression: str, value: object = None) -> str:
    """The name that an expression starts with, or an image's file name less its suffix."""
    return re.sub(r".*/|\.\w+$", "", value) if isinstance(value, str) else re.split(r"\W", expression)[0]


def _brief(value: Any) -> str:
    value = value.to_numpy() if hasattr(value, "to_numpy") and hasattr(value, "index") else value
    text = repr(value.tolist() if isinstance(value, np.ndarray | np.generic) else value)
    return text if len(text) <= 200 else f"{text[:200]}…"


@dataclass
class Rendering:
    file: str
    surroundings: Surroundings
    inserts: list[Node] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    claim_tags: dict[str, str] = field(default_factory=dict)  # where each claim is, whether it is reached or not
    tables: list[Shown] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)
    _noted: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.reader = Reader(self.file, self.inserts, self.image)

    def _where(self, line: int) -> str:
        return f"{self.file}:{line}"

    def _inline(self, node: Node) -> Markup:
        self.inserts.append(node)
        return Markup(marks.insert(len(self.inserts) - 1))

    def _block(self, node: Node) -> Markup:
        return Markup(f"\n\n{self._inline(node)}\n\n")

    def image(self, path: str, alt: str = "") -> Image:
        return image_of(path, self.surroundings.read_file(path), alt)

    def value(self, value: Any) -> Markup:
        if isinstance(value, Markup):
            return value
        text = as_text(_defined(value))
        return self._inline(Node("number" if isinstance(text, Number) else "text", text))

    def slice(self, *bounds: Any) -> object:
        return slice(*bounds)

    def note(self, value: Any, label: str) -> Any:
        numbers = np.asarray(value) if is_number(value) or hasattr(value, "__array__") else np.zeros(0)
        if numbers.dtype.kind == "f" and not numbers.ndim and np.isnan(numbers):
            raise ValueError(f"the claim compares {label}, which is NaN")
        self._noted.append(f"{label} = {_brief(value)}")
        return value

    def claim(self, line: int, about: tuple[str, ...], holds: object, caller: Caller) -> Markup:
        if not isinstance(_defined(holds), bool | np.bool_):
            hint = "; end it with .all() or .any()" if hasattr(holds, "all") else ""
            raise TypeError(f"a claim must come out True or False, got {type(holds).__name__}{hint}")
        values, self._noted = list(dict.fromkeys(self._noted)), []
        body, (tag, *names) = caller(), about
        key = (self.file, tag, sum(claim.key[1] == tag for claim in self.claims))
        sentence = self.reader.inline(re.sub(r"\n(\ue002\d+\ue003|\s)*\n", "\n", body), line, blocks=False)
        self.claims.append(Claim(key, self._where(line), set(names), bool(holds), values, sentence))
        if holds:
            return Markup(body)
        # The mark goes after a leading heading or list sign, which must stay at the start of its line.
        lead = re.match(r"(?:\ue002\d+\ue003|\s|#+ |[-*+>] |\d+\. )*", body)
        at = lead.end() if lead else 0
        return Markup(f"{body[:at]}{self._inline(Node('mark'))}{body[at:]}{self._inline(Node('unmark'))}")

    def proof(self, line: int, caller: Caller) -> Markup:
        return self._block(Node("proof", children=self.reader.blocks(caller(), line), where=self._where(line)))

    def _captioned(self, kind: str, line: int, label: object, data: object, caller: Caller) -> Node:
        return Node(kind, "", self.reader.inline(caller(), line), self._where(line), data, str(label))

    def stand_in(self, kind: str, line: int, label: str, aliases: list[str], caller: Caller) -> Markup:
        """A table or figure whose contents are not known yet."""
        node = self._captioned(kind, line, label, None, caller)
        node.aliases = aliases
        return self._block(node)

    def table(
        self, line: int, names: tuple[str], behind: tuple[str, ...], value: Any, caller: Caller, **options: Any
    ) -> Markup:
        label, frame = options.pop("label", label_of(names[0])), as_frame(_defined(value))
        if "missing" not in options and (count := int(frame.isna().to_numpy().sum())):
            self.notes.append(
                f"{self._where(line)}: {count} missing or NaN value(s) in the table {label!r} are shown as –; "
                'if that is meant, say missing="–"'
            )
        node = self._captioned("table", line, label, grid_of(frame, self._where(line), **options), caller)
        self.tables.append(Shown(node, frame, options, set(behind)))
        return self._block(node)

    def figure(
        self, line: int, names: tuple[str, ...], behind: tuple[str, ...], *values: Any, caller: Caller, **options: Any
    ) -> Markup:
        alt, width = options.get("alt", ""), options.get("width")
        if width is not None and not (is_number(width) and 0 < width <= 1):
            raise ValueError(f"width is a share of the text's width, above 0 and at most 1, got {width!r}")
        images = []
        for index, value in enumerate(map(_defined, values)):
            text = alt if isinstance(alt, str) else alt[index]
            if isinstance(value, str):
                images.append(self.image(value, text))
            elif hasattr(value, "png"):
                images.append(image_of(names[index], value.png, text))
            elif hasattr(value, "read_bytes"):
                images.append(image_of(value.name, value.read_bytes(), text))
            else:
                got = f"{names[index]} is {_brief(value)}"
                raise TypeError(f"a figure is a matplotlib Figure that a step returns, or an image's path; {got}")
        room = TEXT_WIDTH * (width or 1) - 6 * (len(images) - 1)
        scale = room / sum(image.width for image in images)
        images = [Image(i.name, i.data, i.width * (scale if width else min(scale, 1)), i.alt) for i in images]
        first, *others = (label_of(name, value) for name, value in zip(names, values, strict=True))
        node = self._captioned("figure", line, options.get("label", first), images, caller)
        node.aliases = others
        return self._block(node)

    def ref(self, line: int, label: str) -> Markup:
        if not isinstance(label, str):
            raise TypeError('ref takes a label in quotes, as in ref("histogram")')
        return self._inline(Node("ref", label=label, where=self._where(line)))

    def cite(self, line: int, *keys: str) -> Markup:
        for key in keys or ("",):
            if key not in self.surroundings.references:
                raise ValueError(f"report.toml has no reference {key!r}{suggestion(key, self.surroundings.references)}")
        return self._inline(Node("cite", data=keys, where=self._where(line)))

    def source(self, line: int, name: str) -> Markup:
        return self._block(Node("listing", self.surroundings.source_of(name), where=self._where(line), data="python"))
