"""Prose that nests every construct at random. Each word in it is unlike any other."""

import random
import re
from string import ascii_lowercase

WORD = re.compile(r"w\d+x")
BIBLIOGRAPHY = "@book{work, author = {A. Author}, title = {Title}, year = 2000}"
_STATEMENTS = ["theorem", "lemma", "proposition", "corollary", "definition", "example", "remark"]
_STRAYS = ["$", "$$", "`", "```", "*", "_", "|", "[", "]", "\\", "\\(", "\\[", "\\]", "> ", "- ", "(a) ", "# ", ": "]
_STRAYS += ["\n", "\n\n", "\n    ", "\t", "{", "}", "<", "@", "^[", "~~~", "---", "%", "&", '"']


def _indented(text, first, rest):
    return first + text.replace("\n", f"\n{rest}")


class RandomProse:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.count = 0
        self.footnotes = []

    def section(self, blocks):
        body = [self.block(3) for _ in range(blocks)]
        return "\n\n".join(["# Top {#sec-top}", *body, *self.footnotes]) + "\n"

    def damaged(self, text):
        """With a few slips of the hand, none of which touches a word."""
        for _ in range(self.random.randint(1, 3)):
            gaps = [found.start() for found in re.finditer(r"\W", text)]
            at = self.random.choice(gaps)
            if self.random.random() < 0.3:
                text = text[:at] + text[at + 1 :]
            else:
                text = text[:at] + self.random.choice(_STRAYS) + text[at:]
        return text

    def word(self):
        self.count += 1
        return f"w{self.count}x"

    def phrase(self, *, notes=True):
        kinds = [
            self.word,
            lambda: f"*{self.word()}*",
            lambda: f"**{self.word()} _{self.word()}_**",
            lambda: f"`{self.word()}`",
            lambda: f"$\\text{{{self.word()}}}$",
            lambda: f"\\(a_i \\text{{{self.word()}}}\\)",
            lambda: f"[{self.word()}](https://example.org)",
            lambda: f"[{self.word()}](#sec-top)",
            lambda: f"[@work, {self.word()}]",
            lambda: f'{{{{ "{self.word()}" }}}}',
            lambda: f"{{% claim true %}}{self.word()}{{% endclaim %}}",
            lambda: f"{{% if true %}}{self.word()}{{% endif %}}",
            lambda: "@sec-top",
            lambda: "![](dot.png)",
        ]
        if notes:
            kinds += [self.footnote, lambda: f"{self.word()}^[{self.phrase(notes=False)}]"]
        return " ".join([self.word(), *(self.random.choice(kinds)() for _ in range(self.random.randint(0, 2)))])

    def footnote(self):
        label = f"[^n{len(self.footnotes)}]"
        more = self.random.choice([lambda: "", self.display, self.listing, lambda: f"- {self.word()}"])()
        self.footnotes.append(_indented(f"{self.phrase(notes=False)}\n\n{more}".strip(), f"{label}: ", "    "))
        return self.word() + label

    def blocks(self, depth):
        return "\n\n".join(self.block(depth) for _ in range(self.random.randint(1, 2)))

    def block(self, depth):
        leaves = [self.paragraph, self.heading, self.display, self.listing, self.table, self.exhibit, self.algorithm]
        if depth == 0 or self.random.random() < 0.4:
            return self.random.choice(leaves)()
        return self.random.choice([self.items, self.items, self.quotation, self.statement, self.control])(depth - 1)

    def paragraph(self):
        return self.phrase() + self.random.choice([" ", "\n", "\\\n"]) + self.phrase()

    def heading(self):
        return f"{'#' * self.random.randint(1, 4)} {self.phrase()}"

    def display(self):
        first, second = (f"\\text{{{self.word()}}}" for _ in range(2))
        return self.random.choice(
            [
                f"$${first} {second}$$",
                f"$$\n{first}\n+ {second}\n$$",
                f"\\[ {first} = {second} \\]",
                f"\\begin{{align}}\na &= {first} \\label{{e{self.count}}} \\\\\n- b &= {second}\n\\end{{align}}",
            ]
        )

    def listing(self):
        return f"```python\n{self.word()} = '$'\n\n  {self.word()}\n```"

    def table(self):
        caption = self.random.choice([lambda: "", lambda: f"\n\n: {self.phrase()}"])()
        head, row = f"| {self.word()} | {self.word()} |", f"| {self.phrase()} | $p(a|b)$ {self.word()} |"
        return f"{head}\n| --- | --: |\n{row}{caption}"

    def tag(self, name, arguments, body):
        gap = self.random.choice(["\n", "\n\n"]) if "\n" in body else self.random.choice(["", "\n"])
        body = _indented(body, "  ", "  ") if gap and self.random.random() < 0.3 else body
        return f"{{% {name} {arguments} %}}{gap}{body}{gap}{{% end{name} %}}"

    def exhibit(self):
        kind = self.random.randrange(3)
        if kind == 0:
            return self.tag("table", f'{{"{self.word()}": ["{self.word()}"]}}', self.phrase())
        options = f', "dot.png" subcaptions=["{self.word()}", "*{self.word()}*"]' if kind == 1 else ""
        return self.tag("figure", f'"dot.png"{options}', self.phrase())

    def algorithm(self):
        return self.tag("algorithm", f'"{self.word()}"', f"for {self.phrase()} do\n  {self.phrase()}\nend for")

    def items(self, depth):
        shape = self.random.choice(["- ", "{number}. ", "({letter}) ", "{letter}. "])
        markers = [shape.format(number=at + 1, letter=ascii_lowercase[at]) for at in range(self.random.randint(1, 2))]
        bodies = [self.random.choice([self.word() + "\n\n", ""]) + self.blocks(depth) for _ in markers]
        return "\n\n".join(
            _indented(body, marker, " " * len(marker)) for marker, body in zip(markers, bodies, strict=True)
        )

    def quotation(self, depth):
        return _indented(self.blocks(depth), "> ", "> ")

    def statement(self, depth):
        name = self.random.choice(["proof", self.random.choice(_STATEMENTS)])
        return self.tag(name, "" if name == "proof" else f'"{self.word()}"', self.blocks(depth))

    def control(self, depth):
        name, arguments = self.random.choice([("if", "true"), ("for", "_ in [0]"), ("claim", "true")])
        return f"{self.word()}\n\n{{% {name} {arguments} %}}\n{self.blocks(depth)}\n{{% end{name} %}}"
