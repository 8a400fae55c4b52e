"""One module for each tab. A tab lays out its controls, and passes their values to the service."""
