"""Whether spatial facts can all hold."""
