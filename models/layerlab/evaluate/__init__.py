"""Fine-tuning, minimal pairs and their metrics."""
