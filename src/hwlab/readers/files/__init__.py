"""The kinds of file that hold prose and cells, and their front matter."""
