"""What all models share: checkpoints, batching and memory."""
