"""Looking a data set over before hours are spent on it."""
