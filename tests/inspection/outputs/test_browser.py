"""The report, opened from disk in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from cbsnet.data.sample import DEFAULT_CLASSES
from tests.inspection.outputs.scenes import AWKWARD_NAMES, inspect, report, wall

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
LABEL = "<b>moss</b> & 'lichen'"
ALL_LOADED = "[...document.images].every(picture => picture.complete)"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """29 defects, among them a CS3 crack, a faint one, a patch of another class, and two in pixels."""
    out = tmp_path_factory.mktemp("out #1 100%")
    first, second, third, fourth = AWKWARD_NAMES
    results = [
        inspect(out, first, *wall([2, 20, 8, 3], faint=[30]), stem="1 #%"),
        inspect(out, second, *wall([6], spall=80), classes=(*DEFAULT_CLASSES[:2], LABEL)),
        inspect(out, third, *wall([5, 25]), scale=None, why_no_scale="no <marker>", stem="3"),
        inspect(out, fourth, *wall([1] * 20, size=(1050, 400)), stem="4"),
        inspect(out, "sound.jpg", *wall()),
    ]
    report(out, results, title="</title><h1>Bridge", failures=[("<i>x</i>.jpg", "the file is <empty>")])
    return out


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET, timeout=0)


@pytest.fixture
def page(browser, survey):
    """Any error, or request for more than the report's own files, fails the test."""
    page, troubles = browser.new_page(offline=True), []
    page.set_default_timeout(120_000)
    for event in ("console", "pageerror", "requestfailed", "dialog"):
        page.on(event, lambda trouble: troubles.append(trouble))
    page.goto((survey / "report.html").as_uri())
    page.wait_for_function(ALL_LOADED)
    yield page
    page.close()
    assert not troubles


def column(page, number):
    return [text.strip() for text in page.locator(f"#list td:nth-child({number})").all_inner_texts()]


def test_names_stay_text_and_no_picture_is_broken(page):
    assert page.locator(".photo h3").all_text_contents() == [*AWKWARD_NAMES, "sound.jpg"]
    assert page.title() == "</title><h1>Bridge: defect report"
    assert page.locator("#failed td").all_inner_texts() == ["<i>x</i>.jpg", "the file is <empty>"]
    assert LABEL in page.locator("#totals").inner_text()
    assert "No scale: no <marker>" in page.locator("#p3").text_content()
    assert "model tiny (0123456789ab, PyTorch). An engineer must confirm" in page.inner_text("#model")
    widths = page.evaluate("[...document.images].map(picture => picture.naturalWidth)")
    assert len(widths) == 5 + 4 + 29 + 4  # photos, overlays, close-ups, and the worst again
    assert all(widths)


def test_the_table_sorts_by_keyboard_and_keeps_pixels_and_bounds_apart(page):
    assert column(page, 2)[:3] == ["CS3", "CS2", "CS2"]
    page.click("#more")
    page.get_by_role("button", name="Widest").press("Enter")
    widths = column(page, 6)
    assert [float(text.split()[0]) for text in widths[:5]] == pytest.approx([2, 0.8, 0.6, 0.3, 0.2], abs=0.02)
    assert [text.split()[-1] for text in widths[-4:-2]] == ["px", "px"]
    assert widths[-2:] == ["≤ 3.00 mm", "–"]
    page.keyboard.press("Space")
    assert column(page, 6)[0] == "0.10 mm"
    assert column(page, 6)[-2:] == widths[-2:]
    page.get_by_role("button", name="Rank").click()
    assert column(page, 1) == [str(rank) for rank in range(1, 30)]


def test_filters_narrow_the_table_and_the_photos(page):
    page.select_option("[name=grade]", label="CS2")
    assert column(page, 3) == AWKWARD_NAMES[:2]
    page.fill("[name=photo]", "裂缝 A&")
    assert column(page, 3) == AWKWARD_NAMES[1:2]
    assert page.locator(".photo:visible").count() == page.locator("article:visible").count() == 1
    page.click("text=Clear")
    expect(page.locator("#list tbody tr")).to_have_count(25)
    page.select_option("[name=grade]", label="Borderline")
    assert column(page, 2) == ["CS1 borderline"]
    page.click(".worst-few a")  # a defect that the filter hides
    expect(page.locator("#d1-2")).to_be_in_viewport()


def test_overlays_switch_off(page):
    page.locator("#p1 input").press("Space")
    expect(page.locator("#p1 .overlay")).to_be_hidden()
    expect(page.locator("#p2 .overlay")).to_be_visible()
    page.uncheck("#overlays")
    expect(page.locator("#p2 .overlay")).to_be_hidden()
    page.check("#overlays")
    expect(page.locator("#p1 .overlay")).to_be_visible()


def test_a_number_lies_on_its_crack_and_leads_to_its_folded_card(page):
    pin, figure = page.locator('#p1 .overlay [href="#d1-1"]'), page.locator("#p1 figure")
    pin.scroll_into_view_if_needed()
    spot, photo = pin.bounding_box(), figure.bounding_box()
    assert spot["y"] + spot["height"] - photo["y"] == pytest.approx(photo["height"] * 31 / 300, abs=2)
    pin.click()
    expect(page.locator("#d1-1")).to_be_in_viewport()
    bar, close_up = page.locator("#d1-1 .close-up b"), page.locator("#d1-1 .close-up")
    assert bar.inner_text() == "5 mm"
    assert bar.bounding_box()["width"] / close_up.bounding_box()["width"] == pytest.approx(50 / 240, abs=0.01)


def test_a_print_has_every_row_and_card(page):
    page.evaluate("window.print = () => dispatchEvent(new Event('beforeprint'))")
    page.keyboard.press("Control+p")
    expect(page.locator("#list tbody tr")).to_have_count(29)
    page.emulate_media(media="print")
    assert page.locator("article:visible").count() == 29


def test_a_report_sent_without_its_pictures_says_so(browser, survey, tmp_path):
    shutil.copy(survey / "report.html", tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("alert")).to_contain_text("report_files must lie beside this file")
