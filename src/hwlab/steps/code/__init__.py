"""What a step's code can reach, found without running it."""
