"""Language-model agents, through the OpenAI SDK."""
