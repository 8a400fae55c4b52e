"""`python -m hintsight_ui`: the `hintsight` command, in a given interpreter."""

from hintsight_ui.cli import main

main()
