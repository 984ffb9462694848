"""The acceptability filter, which chooses the best of a sample's candidate explanations."""
