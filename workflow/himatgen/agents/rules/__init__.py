"""Rule-based agents: no language model, only the briefing, the messages and the tools."""
