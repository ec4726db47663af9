"""The works that prose can cite, from .bib files and from report.toml."""
