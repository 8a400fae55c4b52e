"""Training: one loop for every model, and what each model learns from."""
