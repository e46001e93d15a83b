"""The one training loop, and pretraining with it."""
