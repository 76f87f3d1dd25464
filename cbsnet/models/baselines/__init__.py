"""The networks that the two papers compare theirs with."""
