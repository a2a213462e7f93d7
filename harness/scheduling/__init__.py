"""When a request may go: rate limits, retries and the budget."""
