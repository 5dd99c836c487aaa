"""From an agent's prompt and tools to a suite of scenarios."""
