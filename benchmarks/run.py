"""Runs the benchmarks: `python benchmarks/run.py [NAME ...]`. Close other programs first."""

import importlib
import sys

BENCHMARKS = {
    "sgd": ("sgd", "main"),
    "perceptron": ("classic", "perceptron"),
    "kmeans": ("classic", "kmeans"),
    "scaling": ("scaling", "main"),
    "documents": ("documents", "main"),
    "edits": ("edits", "main"),
    "steps": ("steps", "main"),
    "builds": ("builds", "main"),
    "cells": ("cells", "sizes"),
    "cold": ("cells", "cold_build"),
    "quarto": ("quarto", "main"),
    "preview": ("previewing", "main"),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - BENCHMARKS.keys():
        sys.exit(f"There is no benchmark {min(unknown)!r}; the choices are {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        module, function = BENCHMARKS[name]
        getattr(importlib.import_module(module), function)()
