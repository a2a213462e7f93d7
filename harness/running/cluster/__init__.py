"""Trials on a Dask cluster's workers.

A worker holds the conversation, with its own key. It asks the caller's leave before each request
and sends back everything to be saved, so the caller alone paces, pays, retries and writes.
"""
