"""One trial: its conversation, its log and its fingerprint."""
