"""What the agent, the tools and the backends must agree on: one exception tree and the settings."""
