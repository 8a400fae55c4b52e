"""What the page and the REST API share: the models on offer, the visitors, and whose turn it is."""
