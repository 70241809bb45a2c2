"""What only one field needs."""
