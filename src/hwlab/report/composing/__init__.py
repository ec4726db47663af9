"""From prose and results to the document: each section is read to a tree, and passes.py joins the trees."""
