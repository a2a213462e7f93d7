"""The sole owner of the disk layout."""
