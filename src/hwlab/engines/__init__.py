"""What makes the PDF. Each engine follows `protocol.py`, and is listed in `choice.py`."""
