"""Source files with something taken out: their solutions for a handout, or their comments for an archive."""
