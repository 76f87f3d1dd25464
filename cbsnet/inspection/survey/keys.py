"""What a stored result was made from, in a few characters. It is used again only if its key is the same."""

from importlib.metadata import version

from cbsnet.data.sample import short_hash

VERSION = version("cbsnet")


def key_of(*sources: object) -> str:
    return short_hash(ascii((VERSION, *sources)).encode())
