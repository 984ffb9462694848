"""The systems that the EIB paper compares with: Supervised and BottleSum."""
