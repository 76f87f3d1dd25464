"""The commands. They turn configs and arguments into objects, and hand those down."""
