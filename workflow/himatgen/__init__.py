"""Crystal design by an organisation of agents, screened for stability and novelty."""
