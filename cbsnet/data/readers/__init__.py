"""Label files to samples. A format is one reader, listed in `formats.READERS`."""

from cbsnet.data.readers.opening import NothingUsable, open_dataset

__all__ = ["NothingUsable", "open_dataset"]
