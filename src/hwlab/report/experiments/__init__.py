"""A report's steps: loading and running them, and what they tell the document. Of prose they know only names."""
