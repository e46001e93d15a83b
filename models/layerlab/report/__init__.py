"""Statistics, tables and the page, from finished artifacts. Imports no torch."""
