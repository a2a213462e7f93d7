"""From a sentence to an assertion."""
