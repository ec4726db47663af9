"""The names of signs, alphabets and colours."""
