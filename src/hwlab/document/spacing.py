"""TeX's spacing rules (The TeXbook, chapter 18), applied to MathML.

ziamath spaces an operator by its place in the row alone. So it sets the sign of `x = -1` as a subtraction, and leaves
no room after `\\log_2`.
"""

import unicodedata
import xml.etree.ElementTree as ET

_CLASSES = {
    "rel": "=<>:≤≥≠≈≡∼≃≅∝≪≫∈∉∋⊂⊆⊃⊇→←↔⇒⇐⇔⟶⟵⟹⟸⟺↦∣∥⟂≺≻⪯⪰≔≜⩽⩾≲≳⊢⊨",
    "bin": "+−-±∓×·⋅∗*∘∙÷∪∩∧∨⊕⊗⊙∖⧵⋆",
    "open": "([{⟨⌊⌈",
    "close": ")]}⟩⌋⌉!",
    "punct": ",;",
    "op": "∑∏∐∫∬∭∮⋃⋂⨁⨂⋀⋁",
    "inner": "…⋯",
}
_SCRIPTED = {"msub", "msup", "msubsup", "munder", "mover", "munderover"}
_ROWS = {"math", "mrow", "mstyle", "msqrt", "mtd", "menclose", "mpadded", "mphantom"}
_WIDTHS = {"thin": "0.167em", "bin": "0.222em", "rel": "0.278em"}
_ITALIC_GREEK = str.maketrans("ϕϵϑϱϖ", "𝜙𝜖𝜗𝜚𝜛")  # ziamath leaves these variants upright


def _class_of(element: ET.Element) -> str:
    if element.tag in _SCRIPTED and len(element):
        return _class_of(element[0])
    if element.tag == "mrow" and len(element) and element[0].get("fence") == "true":
        return "inner"
    if element.tag not in ("mi", "mo") or not (text := (element.text or "").strip()):
        return "ord"
    if len(text) > 1 and text[0].isalpha() and not element.get("mathvariant"):
        return "op"
    arrow = "ARROW" in unicodedata.name(text[0], "")
    return next((name for name, signs in _CLASSES.items() if text in signs), "rel" if arrow else "ord")


def _gap(left: str, right: str, small: bool) -> str | None:
    if "op" in (left, right) and left in ("ord", "op", "close", "inner") and right in ("ord", "op"):
        return "thin"
    if small or left == "open":
        return None
    if left == "punct":
        return "thin"
    if right in ("close", "punct") or left == right == "rel":
        return None
    return next(
        (kind for kind in ("rel", "bin") if kind in (left, right)), "thin" if "inner" in (left, right) else None
    )


def respace(element: ET.Element, small: bool = False) -> None:
    """`small` is true inside scripts, which get no space around relations and binary operators."""
    text = (element.text or "").strip()
    if element.tag == "mi" and _class_of(element) != "ord":
        element.tag = "mo"
    if element.tag == "mi":
        element.text = text.translate(_ITALIC_GREEK)
    elif element.tag == "mtext":
        element.text = (element.text or "").replace("-", "‐")  # ziamath draws a hyphen-minus as a rule
    elif element.tag == "mtable":
        element.attrib |= {"rowspacing": "0.55em", "columnspacing": element.get("columnspacing", "0.8em")}
    elif element.tag == "mover" and len(list(element[0].itertext())) == 1 and element[1].text == "\u0302":
        element[1].text = "ˆ"  # the combining hat would be stretched over the letter
    elif element.tag == "mo":
        element.attrib |= {"lspace": "0", "rspace": "0"}
        if text in ("‖", "|") and element.get("stretchy") is None and element.get("minsize") is None:
            element.set("stretchy", "false")
    for at, child in enumerate(element):
        respace(child, small or (element.tag in _SCRIPTED and at > 0))
    if element.tag not in _ROWS:
        return

    atoms = [child for child in element if child.tag != "mspace"]
    classes = ["open", *map(_class_of, atoms), "close"]
    for at in range(1, len(classes) - 1):
        alone = classes[at - 1] in ("bin", "op", "rel", "open", "punct") or classes[at + 1] in ("rel", "close", "punct")
        if classes[at] == "bin" and alone:
            classes[at] = "ord"
        if atoms[at - 1].text == "…" and classes[at + 1] in ("bin", "rel"):
            atoms[at - 1].text = "⋯"
    for at, atom in enumerate(atoms[1:], 2):
        if gap := _gap(classes[at - 1], classes[at], small):
            element.insert(list(element).index(atom), ET.Element("mspace", width=_WIDTHS[gap]))
