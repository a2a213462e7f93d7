"""Trials on a Dask cluster's workers.

A worker holds the conversation, with its own key. It asks the client for a permit before each
request and sends back all that is to be saved, so the client alone paces, pays, retries and writes.
"""
