"""Reading a review: where its targets and sentences are, its language, and the form that a model sees."""
