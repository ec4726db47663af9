"""Data: MNIST as people have it, and l-of-m-of-n examples."""
