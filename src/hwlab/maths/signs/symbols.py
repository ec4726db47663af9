"""The signs of LaTeX, amsmath, amssymb and mathtools: for each command, its character and its kind of atom."""

import re
import unicodedata

from hwlab.maths.atoms import Kind


def sign_table(entries: str) -> dict[str, str]:
    """Each entry is a character, then the name of its command."""
    return {"\\" + entry[1:]: entry[0] for entry in entries.split()}


GREEK = sign_table("""
    αalpha βbeta γgamma δdelta ϵepsilon εvarepsilon ζzeta ηeta θtheta ϑvartheta ιiota κkappa ϰvarkappa λlambda μmu νnu
    ξxi πpi ϖvarpi ρrho ϱvarrho σsigma ςvarsigma τtau υupsilon ϕphi φvarphi χchi ψpsi ωomega
    ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΥUpsilon ΦPhi ΨPsi ΩOmega
""")
_ORDINARY = sign_table("""
    𝛤varGamma 𝛥varDelta 𝛩varTheta 𝛬varLambda 𝛯varXi 𝛱varPi 𝛴varSigma 𝛶varUpsilon 𝛷varPhi 𝛹varPsi 𝛺varOmega ϝdigamma
    ℵaleph ℶbeth ℷgimel ℸdaleth ℏhbar ℏhslash 𝚤imath 𝚥jmath ℓell ℘wp ℜRe ℑIm ∂partial ∞infty ′prime ‵backprime
    ∅emptyset ⌀varnothing ∇nabla √surd ⊤top ⊥bot ∠angle ∡measuredangle ∢sphericalangle △triangle ▽triangledown
    ∀forall ∃exists ∄nexists ¬neg ¬lnot ♭flat ♮natural ♯sharp ♣clubsuit ♢diamondsuit ♡heartsuit ♠spadesuit ℧mho ðeth
    ℲFinv ⅁Game 𝕜Bbbk ∁complement ◻square ◻Box ◼blacksquare ◊lozenge ◇Diamond ⧫blacklozenge ★bigstar ▴blacktriangle
    ▾blacktriangledown ⓈcircledS ®circledR ✓checkmark ✠maltese ¥yen ╱diagup ╲diagdown \\backslash |vert ‖Vert ‖| ⋮vdots
    §S ¶P †dag ‡ddag £pounds ©copyright $$ %% ## && __ £mathsterling $mathdollar §mathsection ¶mathparagraph
""")
_BINARY = sign_table("""
    ±pm ∓mp ×times ÷div ⋅cdot ∗ast ⋆star ∘circ •bullet ∩cap ∪cup ⊎uplus ⊓sqcap ⊔sqcup ∨vee ∨lor ∧wedge ∧land ⧵setminus
    ∖smallsetminus ≀wr ⋄diamond △bigtriangleup ▽bigtriangledown ◃triangleleft ▹triangleright ⊲lhd ⊳rhd ⊴unlhd ⊵unrhd
    ⊕oplus ⊖ominus ⊗otimes ⊘oslash ⊙odot ◯bigcirc †dagger ‡ddagger ⨿amalg ∔dotplus ⋒Cap ⋒doublecap ⋓Cup ⋓doublecup
    ⊼barwedge ⊻veebar ⩞doublebarwedge ⊟boxminus ⊠boxtimes ⊡boxdot ⊞boxplus ⋇divideontimes ⋉ltimes ⋊rtimes
    ⋋leftthreetimes ⋌rightthreetimes ⋏curlywedge ⋎curlyvee ⊝circleddash ⊛circledast ⊚circledcirc ⬝centerdot ⊺intercal
    ⋖lessdot ⋗gtrdot
""")
_RELATIONS = sign_table("""
    ≤leq ≤le ≥geq ≥ge ≠neq ≠ne ≡equiv ∼sim ≃simeq ≈approx ≅cong ≍asymp ≐doteq ∝propto ∝varpropto ≺prec ≻succ ⪯preceq
    ⪰succeq ≪ll ≫gg ⊂subset ⊃supset ⊆subseteq ⊇supseteq ⊏sqsubset ⊐sqsupset ⊑sqsubseteq ⊒sqsupseteq ∈in ∋ni ∋owns
    ∉notin ⊢vdash ⊣dashv ⊧models ⟂perp ∣mid ∥parallel ⋈bowtie ⋈Join ⌣smile ⌢frown ≦leqq ≧geqq ⩽leqslant ⩾geqslant
    ⪕eqslantless ⪖eqslantgtr ≲lesssim ≳gtrsim ⪅lessapprox ⪆gtrapprox ≊approxeq ≂eqsim ⋘lll ⋘llless ⋙ggg ⋙gggtr
    ≶lessgtr ≷gtrless ⋚lesseqgtr ⋛gtreqless ⪋lesseqqgtr ⪌gtreqqless ≑doteqdot ≑Doteq ≓risingdotseq ≒fallingdotseq
    ≖eqcirc ≗circeq ≜triangleq ∽backsim ⋍backsimeq ∼thicksim ≈thickapprox ⫅subseteqq ⫆supseteqq ⋐Subset ⋑Supset
    ≼preccurlyeq ≽succcurlyeq ⋞curlyeqprec ⋟curlyeqsucc ≾precsim ≿succsim ⪷precapprox ⪸succapprox ⊲vartriangleleft
    ⊳vartriangleright ⊴trianglelefteq ⊵trianglerighteq ▵vartriangle ⊨vDash ⊩Vdash ⊪Vvdash ⌣smallsmile ⌢smallfrown
    ≏bumpeq ≎Bumpeq ∣shortmid ∥shortparallel ≬between ⋔pitchfork ◂blacktriangleleft ▸blacktriangleright ∴therefore
    ∵because ϶backepsilon ≮nless ≯ngtr ≰nleq ≱ngeq ⪇lneq ⪈gneq ≨lneqq ≩gneqq ≨lvertneqq ≩gvertneqq ⋦lnsim ⋧gnsim
    ⪉lnapprox ⪊gnapprox ⊀nprec ⊁nsucc ⋠npreceq ⋡nsucceq ⪵precneqq ⪶succneqq ⋨precnsim ⋩succnsim ⪹precnapprox
    ⪺succnapprox ≁nsim ≇ncong ∤nmid ∤nshortmid ∦nparallel ∦nshortparallel ⊬nvdash ⊭nvDash ⊮nVdash ⊯nVDash
    ⋪ntriangleleft ⋫ntriangleright ⋬ntrianglelefteq ⋭ntrianglerighteq ⊈nsubseteq ⊉nsupseteq ⊊subsetneq ⊋supsetneq
    ⊊varsubsetneq ⊋varsupsetneq ⫋subsetneqq ⫌supsetneqq ⫋varsubsetneqq ⫌varsupsetneqq
    ≔coloneqq ≕eqqcolon ⩴Coloneqq ∷dblcolon ∶vcentcolon :ordinarycolon
    ←leftarrow ←gets →rightarrow →to ↔leftrightarrow ⇐Leftarrow ⇒Rightarrow ⇔Leftrightarrow ⟵longleftarrow
    ⟶longrightarrow ⟷longleftrightarrow ⟸Longleftarrow ⟹Longrightarrow ⟺Longleftrightarrow ↦mapsto ⟼longmapsto
    ↩hookleftarrow ↪hookrightarrow ↼leftharpoonup ↽leftharpoondown ⇀rightharpoonup ⇁rightharpoondown
    ⇌rightleftharpoons ⇋leftrightharpoons ↑uparrow ↓downarrow ↕updownarrow ⇑Uparrow ⇓Downarrow ⇕Updownarrow ↗nearrow
    ↘searrow ↙swarrow ↖nwarrow ⇝leadsto ⇝rightsquigarrow ↭leftrightsquigarrow ⇢dashrightarrow ⇢dasharrow
    ⇠dashleftarrow ⇇leftleftarrows ⇉rightrightarrows ⇆leftrightarrows ⇄rightleftarrows ⇚Lleftarrow ⇛Rrightarrow
    ↞twoheadleftarrow ↠twoheadrightarrow ↢leftarrowtail ↣rightarrowtail ↫looparrowleft ↬looparrowright
    ↶curvearrowleft ↷curvearrowright ↺circlearrowleft ↻circlearrowright ↰Lsh ↱Rsh ⇈upuparrows ⇊downdownarrows
    ↿upharpoonleft ↾upharpoonright ↾restriction ⇃downharpoonleft ⇂downharpoonright ⊸multimap ↚nleftarrow
    ↛nrightarrow ⇍nLeftarrow ⇏nRightarrow ↮nleftrightarrow ⇎nLeftrightarrow
""")
_OPENING = sign_table("""
    {{ {lbrace [lbrack ⟨langle ⌊lfloor ⌈lceil |lvert ‖lVert ⌜ulcorner ⌞llcorner ⟮lgroup (lparen ⎰lmoustache
""")
_CLOSING = sign_table("""
    }} }rbrace ]rbrack ⟩rangle ⌋rfloor ⌉rceil |rvert ‖rVert ⌝urcorner ⌟lrcorner ⟯rgroup )rparen ⎱rmoustache
""")
_OPERATORS = sign_table("""
    ∑sum ∏prod ∐coprod ⋂bigcap ⋃bigcup ⨄biguplus ⨆bigsqcup ⋁bigvee ⋀bigwedge ⨁bigoplus ⨂bigotimes ⨀bigodot ⨉bigtimes
    ∫int ∫intop ∬iint ∭iiint ⨌iiiint ∮oint ∮ointop
""")
# Not in those packages, but in txfonts, which the LaTeX template loads.
_TXFONTS: dict[Kind, dict[str, str]] = {
    "open": sign_table("⟦llbracket"),
    "close": sign_table("⟧rrbracket"),
    "op": sign_table("∯oiint ∰oiiint ⨅bigsqcap ⨏fint"),
    "bin": sign_table("⧆boxast ⧄boxslash ⧅boxbslash ⅋invamp"),
    "rel": sign_table("""
        ⫫Perp ≢nequiv ≉napprox ≄nsimeq ≭nasymp ∌notni ⊄nsubset ⊅nsupset ⋢nsqsubseteq ⋣nsqsupseteq ≴nlesssim ≵ngtrsim
        ⪳preceqq ⪴succeqq ⊫VDash ↤mappedfrom ⟻longmappedfrom ⤇Mapsto ⟾Longmapsto ⇗Nearrow ⇘Searrow ⇙Swarrow ⇖Nwarrow
        ⇜leftsquigarrow
    """),
}
_KINDS: list[tuple[Kind, dict[str, str]]] = [
    ("ord", GREEK | _ORDINARY),
    ("bin", _BINARY),
    ("rel", _RELATIONS),
    ("open", _OPENING),
    ("close", _CLOSING),
    ("op", _OPERATORS),
    ("inner", sign_table("…ldots …mathellipsis ⋯cdots ⋱ddots ⋰iddots ⋰adots")),
    ("punct", sign_table(".ldotp ⋅cdotp")),
    *_TXFONTS.items(),
]
SYMBOLS: dict[str, tuple[str, Kind]] = {name: (char, kind) for kind, table in _KINDS for name, char in table.items()}

_KEYBOARD: dict[Kind, str] = {
    "ord": "⋮|‖⦀⊥△▽./@",
    "bin": "+−†‡",
    "rel": "=<>:⊲⊳⊴⊵",
    "open": "([",
    "close": ")]!?",
    "punct": ",;",
}
_TYPED_KINDS: dict[str, Kind] = {
    **dict(reversed(SYMBOLS.values())),
    **{char: kind for kind, chars in _KEYBOARD.items() for char in chars},
}
_LOOKALIKES = {
    "-": "−",
    "*": "∗",
    "·": "⋅",
    "∙": "•",
    "µ": "μ",
    "∆": "Δ",
    "\u2126": "Ω",
    "‐": "−",
    "–": "−",
    '"': "”",
    "`": "‘",
}

UPRIGHT_GREEK = {name + "up": char for name, char in GREEK.items() if name[1].islower() and name != r"\varkappa"}
RAISED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿⁱᵀ", "0123456789+-niT", strict=True))
LOWERED = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ᵢⱼₖₙₜ", "0123456789+-ijknt", strict=True))
INTEGRALS = set("∫∬∭⨌∮∯∰⨏")
DELIMITERS = {
    **{char: char for char in "()[]|/‖⦀⟨⟩⟪⟫⌊⌋⌈⌉⟦⟧⦅⦆⦃⦄⟅⟆"},
    **_OPENING,
    **_CLOSING,
    **sign_table("""
        |vert ‖Vert ‖| \\backslash ↑uparrow ↓downarrow ↕updownarrow ⇑Uparrow ⇓Downarrow ⇕Updownarrow ⟦llbracket
        ⟧rrbracket |arrowvert ‖Arrowvert |mid ‖parallel
    """),
    "<": "⟨",
    ">": "⟩",
    ".": "",
}
ACCENTS = sign_table("""
    \u0302hat \u030ccheck \u0303tilde \u0301acute \u0300grave \u0307dot \u0308ddot \u20dbdddot \u20dcddddot
    \u0306breve \u0304bar \u20d7vec \u030amathring
""")
WIDE_ACCENTS = sign_table("""
    \u0302widehat \u0303widetilde \u20d7overrightarrow \u20d6overleftarrow \u20e1overleftrightarrow
    \u20efunderrightarrow \u20eeunderleftarrow \u030cwidecheck \u0330utilde
""")
ARROWS = sign_table("""
    →xrightarrow ←xleftarrow ↔xleftrightarrow ⇒xRightarrow ⇐xLeftarrow ⇔xLeftrightarrow ↦xmapsto ↩xhookleftarrow
    ↪xhookrightarrow ⇀xrightharpoonup ⇁xrightharpoondown ↼xleftharpoonup ↽xleftharpoondown ⇌xrightleftharpoons
    ⇋xleftrightharpoons →xlongrightarrow ←xlongleftarrow =xlongequal ↠xtwoheadrightarrow
    ↞xtwoheadleftarrow ⇄xtofrom
""")
TEXT_ACCENTS = sign_table(
    "\u0300` \u0301' \u0302^ \u0303~ \u0304= \u0306u \u0307. \u0308\" \u030ar \u030bH \u030cv \u0327c"
)
TEXT_SYMBOLS = sign_table("""
    {{ }} $$ %% ## && __ …dots …ldots …textellipsis §S ¶P †dag ‡ddag £pounds ©copyright ßss æae ÆAE œoe ŒOE øo ØO åaa
    ÅAA łl ŁL ıi \\textbackslash ~textasciitilde ^textasciicircum _textunderscore |textbar <textless >textgreater
    –textendash —textemdash °textdegree µtextmu •textbullet ×texttimes ±textpm †textdagger €texteuro ✓checkmark
    'textquotesingle "textquotedbl ®textregistered ™texttrademark $textdollar ‰textperthousand
""")


def numbered_character(number: str) -> str | None:
    """The character for "x3b1" or "945", if it is a printable one beyond ASCII."""
    if not re.fullmatch("x[0-9a-fA-F]{1,5}|[0-9]{1,6}", number):
        return None
    char = chr(int(number[1:], 16) if number[0] == "x" else int(number))
    return char if char.isprintable() and not char.isascii() else None


def typed(char: str) -> tuple[str, Kind] | None:
    """The sign for a character typed into a formula; None for one that is text, such as é."""
    char = _LOOKALIKES.get(char, char)
    if char in _TYPED_KINDS:
        return char, _TYPED_KINDS[char]
    category = unicodedata.category(char)
    if category == "Sm":
        return char, "bin" if "\u2a1d" <= char <= "\u2a65" else "rel"
    if category in ("Ps", "Pe"):
        return char, "open" if category == "Ps" else "close"
    if char.isascii() or "Α" <= char <= "ω" or "\u2100" <= char <= "\u214f" or "\U0001d400" <= char <= "\U0001d7ff":
        return char, "ord"
    return None
