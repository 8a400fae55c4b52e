"""`hintsight train encoder`: a token-level backbone that finds targets and labels them."""
