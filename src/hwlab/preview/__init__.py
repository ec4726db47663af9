"""`hwlab preview` and `--watch`: a build whenever a source changes."""
