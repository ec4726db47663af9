"""The usual page, in points. Readers size pictures for it, and writers scale them to the report's own."""

TEXT_WIDTH = 453.6  # on either paper
BODY_SIZE = 11
