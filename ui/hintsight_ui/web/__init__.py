"""The web app."""

import os

# Gradio reads this when it is imported, and would otherwise call out.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
