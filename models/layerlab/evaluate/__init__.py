"""Fine-tuning and its metrics."""
