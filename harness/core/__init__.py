"""The nouns, protocols and errors that every layer shares."""
