"""From sources and a recipe to shards."""
