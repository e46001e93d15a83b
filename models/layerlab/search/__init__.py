"""Architecture search: spaces, strategies and weight sharing, joined by one evolution loop."""
