"""A folder of photos through a model, to measured defects, as `cbsnet inspect` does it."""
