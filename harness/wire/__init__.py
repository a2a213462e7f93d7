"""Each API's format, for the providers and the importers alike."""
