"""The stages that every scene goes through."""
