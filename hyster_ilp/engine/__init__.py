"""Running rules on scenes."""
