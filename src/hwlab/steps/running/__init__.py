"""Runs steps: in processes of this machine, or on a cluster."""
