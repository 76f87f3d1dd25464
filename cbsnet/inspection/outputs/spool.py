"""A list that lies in a temporary file, so that its length costs no memory."""

import os
import pickle
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import IO, Any, Generic, TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True, slots=True)
class Spool(Sequence[Item], Generic[Item]):
    """The items at these places of a file, which only this process writes. Each is read when asked for."""

    file: IO[bytes]
    places: Sequence[int]

    @classmethod
    def of(cls, items: Iterable[Item], file: IO[bytes]) -> "Spool[Item]":
        places = array("q")
        for item in items:
            places.append(file.seek(0, os.SEEK_END))
            pickle.dump(item, file)
        return cls(file, places)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Spool(self.file, self.places[index])
        self.file.seek(self.places[index])
        return pickle.load(self.file)
