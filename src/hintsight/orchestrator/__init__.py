"""Which method answers each target: the one that was asked for, a fallback, or the user's examples."""
