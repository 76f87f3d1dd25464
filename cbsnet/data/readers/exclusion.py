"""The files that the user leaves out, by name or glob."""

import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from cbsnet.data.readers.naming import normal


def excluded_files(
    files: Iterable[Path], patterns: Sequence[str], relative: Callable[[Path], str]
) -> tuple[set[Path], list[str]]:
    """The files that a pattern names, and the patterns that name none.

    Plain names are looked up, since a large set may come with a long list of them.
    """
    spelt = {pattern: normal(str(pattern)).replace("\\", "/").rstrip("/") for pattern in patterns}
    wanted, used, excluded = set(spelt.values()), set[str](), set[Path]()
    globs = [pattern for pattern in wanted if re.search(r"[*?[]", pattern)]
    for path in files if patterns else ():
        below = relative(path)
        names = set(map(normal, (path.stem, below, below.removesuffix(path.suffix), *below.split("/"))))
        fitting = names & wanted | {glob for glob in globs if any(fnmatchcase(name, glob) for name in names)}
        if fitting:
            excluded.add(path)
            used |= fitting
    return excluded, [pattern for pattern in patterns if spelt[pattern] not in used]
