"""HTML to the tree."""
