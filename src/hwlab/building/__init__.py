"""The parts of a build, which `builder.py` puts in order."""
