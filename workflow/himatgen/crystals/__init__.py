"""Read, build, edit, validate, match and fingerprint crystal structures."""
