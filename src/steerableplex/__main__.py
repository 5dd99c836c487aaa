"""`python -m steerableplex`."""

from steerableplex.cli.main import main

main()
