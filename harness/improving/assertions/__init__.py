"""Improve the suite itself: audit its assertions, draft new ones, rewrite its prose."""
