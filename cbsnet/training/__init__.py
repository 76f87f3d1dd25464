"""The one trainer, its tasks and its run folders."""
