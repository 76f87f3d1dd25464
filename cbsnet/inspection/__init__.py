"""Photos and masks to tables and pictures of measured defects."""
