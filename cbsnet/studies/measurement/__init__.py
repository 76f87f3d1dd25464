"""The benchmark of crack measurement: cases whose size is known, and the tables of errors on them."""
