"""Scores of rationales."""
