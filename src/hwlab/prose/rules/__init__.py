"""The rules that hwlab adds to markdown-it, each a plain function. `prose/markdown.py` lists them."""
