"""What the values in a set's masks stand for. One file seldom tells; all of them together do."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from cbsnet.data.classes import IGNORED, class_key
from cbsnet.data.palette import PALETTE
from cbsnet.data.readers.legends import Legend, hex_colour
from cbsnet.data.readers.mask_files import WHITE, Scan, Value
from cbsnet.data.readers.reading import Settings
from cbsnet.data.sample import BACKGROUND, DEFAULT_CLASSES

Mark = int | str  # a number, a colour that stands for none, or a class name

_BLACK, _GREY, _VOC_BORDER = "#000000", "#808080", "#e0e0c0"
_HIGHEST_INDEX = 63  # higher values are grey levels, chosen to be seen


def _voc_colour(index: int) -> str:
    """VOC deals the bits of a class number out to red, green and blue, from their top bits down."""
    bits = [index >> place & 1 for place in range(6)]
    return hex_colour(128 * bits[channel] + 64 * bits[channel + 3] for channel in range(3))


_MDMCS_COLOURS = {"#ff0000": "crack", _GREY: "spalling", "#00ff00": "rebar", "#00ffff": "corrosion"}
_OUR_COLOURS = {hex_colour(PALETTE[index].tolist()): index for index in range(1, _HIGHEST_INDEX + 1)}
_VOC_COLOURS = {_voc_colour(index): index for index in range(1, _HIGHEST_INDEX + 1)}


class Meanings:
    """The user's label map counts first, then the set's legend, then convention."""

    def __init__(self, scans: Sequence[Scan], settings: Settings) -> None:
        self.assumed: dict[str, str] = {}  # what was read into values that nothing names
        self._settings = settings
        values = {value for scan in scans for value in scan.values}
        self._by_index = _palettes_agree(values)
        self._scheme = _colour_scheme({value.colour for value in values if self._goes_by_colour(value)})
        self._ground = WHITE if self._is_on_white(scans, values) else 0
        files = Counter(map(self._marks, (scan.values for scan in scans)))
        every = frozenset().union(*files)
        self._is_binary = len(every) == 1 or (every == {1, WHITE} and every not in files)
        self._are_indices = all(mark == WHITE or _is_index(mark) for mark in every)
        self._only_white = files[frozenset({WHITE})]
        self._bordered = sum(count for marks, count in files.items() if WHITE in marks and len(marks) > 1)

    def labels(self, values: Sequence[Value], legend: Legend, folder_class: str | None) -> list[str]:
        """For each value of one file a class name, or else the value as a label map spells it."""
        return [
            self._stated(value, legend) or self._by_convention(value, values, legend, folder_class)
            for value in values
        ]

    def check_ground(self, scan: Scan, labels: Sequence[str]) -> None:
        """A mask that is the other way round from the rest of its set would teach the wall as crack."""
        if scan.ground is None or len(set(labels)) < 2:
            return
        spelling = self._spellings(scan.ground)[0]
        label = labels[scan.values.index(scan.ground)]  # a value that the user mapped is its own label
        if class_key(label) == "crack":
            raise ValueError(
                f"{spelling} stands for crack but seems to be its background; invert the mask, "
                f"or map {spelling} to background or to crack"
            )

    def _is_on_white(self, scans: Sequence[Scan], values: Collection[Value]) -> bool:
        """Cracks never fill a set, so masks that are mostly white show them dark on white."""
        classes, label_map = self._settings.classes or DEFAULT_CLASSES, self._settings.label_map
        if "crack" not in classes or {str(WHITE), "#ffffff"} & label_map.keys():
            return False
        if any(_is_index(value.grey) for value in values):
            return False  # beside class numbers, white is "ignore"
        on_white = sum(scan.ground is not None and self._mark(scan.ground) == WHITE for scan in scans)
        return 2 * on_white > len(scans) and not all(value.is_white for value in values)

    def _stated(self, value: Value, legend: Legend) -> str | None:
        spellings = self._spellings(value)
        mapped = [spelling for spelling in spellings if spelling in self._settings.label_map]
        return next(iter(mapped or [legend[spelling] for spelling in spellings if spelling in legend]), None)

    def _by_convention(
        self, value: Value, values: Sequence[Value], legend: Legend, folder_class: str | None
    ) -> str:
        mark, spelling = self._mark(value), self._spellings(value)[0]
        if mark == (0 if "0" in legend else self._ground):
            return BACKGROUND
        if mark == IGNORED:
            return IGNORED
        classes = self._settings.classes or DEFAULT_CLASSES[1:]
        names = legend or {str(number): name for number, name in enumerate(classes, start=1)}
        defects = {name for name in names.values() if class_key(name) != BACKGROUND}
        sole = defects.pop() if len(defects) == 1 else folder_class or "crack"
        if mark in _MDMCS_COLOURS.values():
            label = str(mark)
        elif self._is_binary and not _is_index(mark):
            label = sole
        elif mark == WHITE and self._are_indices:
            label = IGNORED if self._white_is_border(values, bool(legend)) else sole
        elif mark == 1 and self._is_binary and folder_class and not (legend or self._settings.classes):
            label = sole
        else:
            label = names.get(str(mark), spelling)
        is_plain = self._is_binary and mark in (1, WHITE) and folder_class in (None, "crack")
        if (
            label != spelling
            and not is_plain
            and not (_is_index(mark) and (legend or self._settings.classes))
        ):
            self.assumed[spelling] = label
        return label

    def _white_is_border(self, values: Sequence[Value], has_legend: bool) -> bool:
        """Beside class numbers 255 means "ignore", and alone it marks a defect. A set cannot do both."""
        is_border = has_legend or len(self._marks(values)) > 1
        if not has_legend and is_border != (self._bordered >= self._only_white):
            raise ValueError(
                "255 marks defects in some masks and stands beside class numbers in others; "
                "map 255 to a class or to ignore"
            )
        return is_border

    def _goes_by_colour(self, value: Value) -> bool:
        return value.colour is not None and not (value.entry is not None and self._by_index)

    def _mark(self, value: Value) -> Mark:
        if value.colour == _VOC_BORDER:
            return IGNORED
        if value.entry is not None and self._by_index:
            return value.entry
        if value.is_white:
            return WHITE
        return self._scheme.get(str(value.colour), str(value.colour) if value.grey is None else value.grey)

    def _marks(self, values: Sequence[Value]) -> frozenset[Mark]:
        return frozenset(map(self._mark, values)) - {self._ground, IGNORED}

    def _spellings(self, value: Value) -> list[str]:
        """How a label map or a legend can name a value, the most natural way first."""
        if value.entry is not None and self._by_index:
            spellings = [value.entry, value.colour]
        elif value.colour in self._scheme or value.grey is None:
            spellings = [value.colour, value.grey]
        else:
            spellings = [value.grey, hex_colour([value.grey] * 3) if value.grey <= WHITE else None]
        return [str(spelling) for spelling in spellings if spelling is not None]


def _is_index(mark: Mark | None) -> bool:
    return isinstance(mark, int) and 0 < mark <= _HIGHEST_INDEX


def _palettes_agree(values: Collection[Value]) -> bool:
    """Optimisers give each file a palette of its own, and then only the colours mean something."""
    entries = {(value.entry, value.colour) for value in values if value.entry is not None}
    black = {index for index, colour in entries if colour == _BLACK}
    if (black and 0 not in black) or {colour for _, colour in entries} <= {_BLACK, "#ffffff"}:
        return False
    moved = len({colour for _, colour in entries} - {_BLACK}) < len(entries) - len(black)
    return not moved and len({index for index, _ in entries}) == len(entries)


def _colour_scheme(colours: Collection[str | None]) -> Mapping[str, Mark]:
    """The known scheme that explains most colours. Plain red and green are too common to imply MDMCS's."""
    others = {colour for colour in colours if colour and colour not in (_BLACK, _GREY)}
    if others and all(colour[1:3] == colour[3:5] == colour[5:] for colour in others):
        return {}
    schemes: list[Mapping[str, Mark]] = [_MDMCS_COLOURS] if _GREY in colours else []
    return max([*schemes, _OUR_COLOURS, _VOC_COLOURS], key=lambda scheme: len(scheme.keys() & set(colours)))
