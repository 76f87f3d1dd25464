"""Many models under the same conditions, as the papers' tables and figures."""
