"""Files of reviews."""
