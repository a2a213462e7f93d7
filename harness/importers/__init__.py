"""Other tools' traces and suites: a reader for each format, one neutral form, and one writer."""
