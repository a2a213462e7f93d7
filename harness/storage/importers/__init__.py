"""Other tools' traces and suites: one reader a format, one neutral form, and one writer."""
