"""A report's configuration: report.toml, or the front matter of a lone file. Its keys are the fields of `Project`."""

from hwlab.config.project import ENGINES, RESERVED, Author, Project, Section
from hwlab.config.reading import read_project

__all__ = ["ENGINES", "RESERVED", "Author", "Project", "Section", "read_project"]
