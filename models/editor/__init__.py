"""The editor: the default refiner, which only deletes."""
