"""The files that a build leaves, and what each was made from."""
