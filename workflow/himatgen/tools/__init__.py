"""What a representative can call, and the ledger of what it built."""
