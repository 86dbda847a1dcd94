"""Tables, figures and provenance."""
