"""From a recorded call to a scenario."""
