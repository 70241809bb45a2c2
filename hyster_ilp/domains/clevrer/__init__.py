"""CLEVRER's questions, their answers, and a simulator of its scenes."""
