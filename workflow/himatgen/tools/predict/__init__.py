"""Tools that ask the fitted predictors. They are free."""
