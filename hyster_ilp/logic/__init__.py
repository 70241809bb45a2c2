"""Rule sets, and running them in clingo."""
