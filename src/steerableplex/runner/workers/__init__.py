"""`serve --workers`: one front process with the port and the director, and workers that hold the calls."""
