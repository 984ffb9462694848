"""What is on disk: a corpus's format, and writing files safely."""
