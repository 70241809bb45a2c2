"""From video to tracks."""
