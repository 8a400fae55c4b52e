"""Ways to judge a target. They see models only through `hintsight.models.protocol`."""
