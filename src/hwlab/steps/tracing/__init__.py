"""What a step's run reads and writes."""
