"""Settings, artifact keys and the plan of a study. Imports no torch."""
