import pytest

from cbsnet.errors import UserError
from cbsnet.inspection.scale_table import ScaleTable
from cbsnet.inspection.scales import ScaleHint


@pytest.fixture
def hints(tmp_path):
    def read(text, *names):
        (tmp_path / "scales.csv").write_bytes(text.encode())
        table = ScaleTable(tmp_path / "scales.csv", names)
        return [table.hint_for(name) for name in names]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "image,mm_per_px\na.jpg,0.125\n",
        "image,mm_per_px\na.jpg,\uff10\uff0e\uff11\uff12\uff15\n",  # from a Chinese keyboard
        "\ufeffImage;MM per px\r\nA.JPG;0,125\r\n;\r\n",
        'Bridge 7, pier 2\n\nphoto, remark, mm/px\n a , "wet, dark", "0,125"\n',
        "mm_per_px\tfile name\n0.125 mm\tC:\\survey\\photos\\a.jpg\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(hints, text):
    assert hints(text, "a_mask.png") == [ScaleHint(mm_per_px=0.125)]


def test_each_row_has_its_own_kind_of_scale(hints):
    text = "image;x1;y1;x2;y2;length_mm;marker_mm;distance_mm\n"
    text += "a;0;0;30;40;1.000,5\nb;;;;;;80\nc;;;;;;;1 500\nd\n"
    expected = [
        ScaleHint(points=(0, 0, 30, 40, 1000.5)),
        ScaleHint(marker_mm=80),
        ScaleHint(distance_mm=1500),
        None,
    ]
    assert hints(text, "a.png", "b.png", "c.png", "d.png") == expected


def test_a_row_never_lends_its_scale_to_a_namesake(hints):
    names = ("north/1.png", "south/1.png", "1.png", "north/img_1.png")
    assert hints("image,mm_per_px\nnorth/1.jpg,2\n", *names) == [ScaleHint(mm_per_px=2), None, None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image,mm_per_px\nx/a,0,1\n", "line 2: more cells than columns"),
        ("image;distance_mm\nx/a;1.500\n", "line 2: distance_mm '1.500' is ambiguous"),
        ("image,mm_per_px\nx/a,n/a\n", "line 2: mm_per_px must be a number"),
        ("image,mm_per_px\nx/a,-1\n", "must be above 0"),
        ("image,mm_per_px,marker_mm\nx/a,1,100\n", "one kind of scale"),
        ("image,x1,y1\nx/a,1,1\n", "two points need all"),
        ("image,mm_per_px\nx/a,1\nx/a,2\n", "lines 2 and 3 give different scales"),
        ("image,mm_per_px\na,1\n", "could be x/a.png or y/a.png"),
        ("x/a,0.1\n", "no row names the columns"),
    ],
)
def test_a_doubtful_table_names_the_cause(hints, text, cause):
    with pytest.raises(UserError, match=cause):
        hints(text, "x/a.png", "y/a.png")
