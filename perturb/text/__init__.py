"""The structure of a text, and edits to it. It is light, and needs no spaCy."""
