"""A folder for each trial: files, a shell and the built-in tools, all in memory."""
