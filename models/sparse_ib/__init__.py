"""Sparse-IB (Paranjape et al. 2020): pick the sentences that justify a prediction."""
