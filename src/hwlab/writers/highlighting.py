"""Code in pieces, for the writers to colour."""

from functools import lru_cache

_KINDS = {
    "Token.Comment": "comment",
    "Token.Keyword": "keyword",
    "Token.Operator.Word": "keyword",
    "Token.Literal.String": "string",
    "Token.Literal.Number": "literal",
    "Token.Name.Decorator": "literal",
    "Token.Name.Function": "name",
    "Token.Name.Class": "name",
}


@lru_cache(maxsize=1024)  # each writer asks for every listing
def highlighted(code: str, language: str) -> list[tuple[str, str]]:
    """Pieces of code, each with its kind, or "" if it is plain. An unknown language is all plain."""
    from pygments.lexers import get_lexer_by_name
    from pygments.util import ClassNotFound

    code = code.expandtabs(4)
    try:
        tokens = get_lexer_by_name(language or "text", ensurenl=False, stripnl=False).get_tokens(code)
    except ClassNotFound:
        return [("", code)]
    pieces: list[tuple[str, str]] = []
    for token, text in tokens:
        kind = next((kind for name, kind in _KINDS.items() if str(token).startswith(name)), "")
        if pieces and pieces[-1][0] == kind:
            text = pieces.pop()[1] + text
        pieces.append((kind, text))
    return pieces
