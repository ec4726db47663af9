"""Steps, their fingerprints, the result store and the runner. Knows no machine learning and no PDF."""
