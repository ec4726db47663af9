"""This folder is on the PYTHONPATH of a step, so that each Python which the step starts runs its `sitecustomize`."""
