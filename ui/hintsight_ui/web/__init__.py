"""The web app."""

import os

# Gradio reads this when it is imported, and would otherwise call out.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
# Or it would sum up its past events with pandas after each one, for a monitoring page that is off.
os.environ["GRADIO_ANALYTICS_CACHE_FREQUENCY"] = str(10**12)
