"""One build from end to end. `run.py` joins the experiments to the manuscript."""
