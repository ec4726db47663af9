"""TeX to atoms."""
