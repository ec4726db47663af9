"""What to write in place of TeX that stands outside maths."""

import re

from hwlab.readers.markdown.reader import Reader

_TEX_WITH_ARGUMENT = re.compile(r"\$ ?\\[a-zA-Z]+|\\[a-zA-Z]+\{(?:\w+\*?\})?|\\(?:label|ref|cite)\b")
_TEX_ALONE = re.compile(r"(?<![\w:.\\%])\\(?:[a-z]{2,}|[A-Z][a-zA-Z]*)(?![\w\\]|\.\w)")
_TEX_HABIT = re.compile(r"[A-Za-z]\.?~\d|``\w|\.\\ ")
_COMMANDS_IN_PLACE_OF = {
    "textbf": "write **these words**",
    "emph|textit": "write *these words*",
    "texttt": "write `these words`",
    "(sub)*section|paragraph": "write a heading as ## Title",
    "footnote": "write ^[these words]",
    "url|href": "write [these words](address)",
    "includegraphics": 'write {% figure "file.png" %}The caption.{% endfigure %}',
    "cite(author|year).*": "write @key for the authors with the year or number, or [-@key] for that alone",
    "usepackage|documentclass": "leave it out, since amsmath, amssymb, bm and mathtools are always there",
}
_IN_PLACE_OF = {
    r"algorithm\w*": '{% algorithm "Caption" label="name" %}, a line for each step, and {% endalgorithm %}',
    r"theorem|lemma|proposition|corollary|definition|example|remark": '{% ENV "Name" label="name" %} ... {% endENV %}',
    r"thm|lem|prop|cor|defn?|claim": '{% theorem "Name" label="name" %} ... {% endtheorem %}, or lemma or definition',
    r"proof": "{% proof %} ... {% endproof %}",
    r"figure": '{% figure "file.png" %}The caption.{% endfigure %}',
    r"table|tabular": "a Markdown table, or {% table NAME %}The caption.{% endtable %}",
    r"itemize|enumerate": "a Markdown list, marked with -, 1. or (a)",
    r"subequations": r"align, with a \tag{1a} on each line",
    r"abstract": "abstract = '...' in report.toml",
}


def check_for_tex(reader: Reader, words: str) -> None:
    if command := _TEX_WITH_ARGUMENT.search(words):
        reader.find(
            "tex", f"{command[0]} stands outside maths: {_command_advice(command[0])}", "it is printed as it is"
        )
    elif command := _TEX_ALONE.search(words):
        reader.note(f"{command[0]} stands outside maths, so it is printed as it is")
    elif habit := _TEX_HABIT.search(words):
        reader.find("habit", f"prose is not TeX, so {habit[0]!r} is printed as it is")


def _command_advice(command: str) -> str:
    forms = (form for name, form in _COMMANDS_IN_PLACE_OF.items() if re.match(rf"\\({name})\{{", command))
    return next(forms, "TeX works only between a pair of $ signs")


def environment_advice(name: str) -> str:
    for pattern, form in _IN_PLACE_OF.items():
        if re.fullmatch(pattern, name.rstrip("*")):
            return f"\\begin{{{name}}} is LaTeX; here, write {form.replace('ENV', name.rstrip('*'))}"
    return f"\\begin{{{name}}} stands outside maths: TeX works only between a pair of $ signs"
