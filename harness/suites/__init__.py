"""Files become a Suite."""
