"""The rules that hwlab adds to markdown-it, each a plain function. `../parser.py` lists them."""
