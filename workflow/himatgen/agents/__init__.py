"""Who answers: a language model or rules."""
