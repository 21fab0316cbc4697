"""Text and pictures, drawn from a report's JSON alone."""
