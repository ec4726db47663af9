"""A file with cells as prose: the template that sees their variables, and their code and outputs on the page."""
