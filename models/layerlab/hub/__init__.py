"""Import from and export to transformers."""
