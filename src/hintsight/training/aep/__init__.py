"""`hintsight train aep`: the six steps of the paper's section 3.3."""
