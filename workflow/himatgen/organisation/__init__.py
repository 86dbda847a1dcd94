"""Who talks to whom: the roster, the messages and the stages."""
