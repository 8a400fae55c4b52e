"""The ways in: the command line and the web app. No analysis logic lives here."""
