"""A session's charts, under a mouse, fingers and keys."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.browser import DESKTOP, PHONE, chart_point, rows, settle, swipe

PIXELS = """canvas => {
    const column = canvas.getContext('2d').getImageData(canvas.width * 0.9, 0, 1, canvas.height).data
    const counts = {}
    for (let at = 0; at < column.length; at += 4) {
        const colour = '#' + [...column.slice(at, at + 3)].map(byte => byte.toString(16).padStart(2, '0')).join('')
        counts[colour] = (counts[colour] ?? 0) + 1
    }
    return counts
}"""


@pytest.fixture
def night(work, visit):
    return lambda choices="", **options: visit(work.page, f"session={work.overnight}{choices}", **options)


def in_view(tab):
    return tuple(map(int, re.findall(r"\d+", tab.inner_text("#zoom .note"))))


def height_of(tab, colour):
    """How many pixels of this colour the context chart has, one above the other, near its right end."""
    value = tab.evaluate(f"getComputedStyle(document.body).getPropertyValue('--{colour}')")
    return tab.locator("[data-chart=context] canvas").evaluate(PIXELS).get(value, 0)


def test_a_subagents_misses_are_listed_marked_and_a_click_away(night):
    tab = night()
    places = sorted(row[0].split("\n")[1] for row in rows(tab, "misses"))
    assert places == ["Main thread, call 31", "Subagent 1, call 2", "Subagent 1, call 3", "Subagent 1, call 4"]
    expect(tab.locator("[data-chart=context] .marks .hollow")).to_have_attribute("data-count", "3")
    tab.get_by_text("Subagent 1, call 3").click()
    expect(tab.locator(".inspector h3")).to_have_text("Call 3 of 4")
    expect(tab.locator(".inspector")).to_contain_text("waiting on Bash")
    expect(tab.locator("[data-chart=context]")).to_be_in_viewport()
    assert tab.locator("[data-chart=context] .marks .missed").count() == 3
    tab.get_by_role("button", name="Next call").click()
    tab.reload()
    expect(tab.locator(".inspector h3")).to_have_text("Call 4 of 4")
    tab.get_by_role("link", name="Main thread 60 calls").click()
    expect(tab.locator(".inspector h3")).to_have_text("Call 31 of 60")


def test_a_second_click_on_a_miss_goes_to_its_chart_again(night):
    tab = night(width=PHONE)
    for _ in range(2):
        tab.get_by_text("Main thread, call 31").tap()
        expect(tab.get_by_role("slider").first).to_be_in_viewport()


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_long_gap_among_short_ones_gets_its_label(night, width):
    labels = night(width=width).locator(".gap-label")
    assert {"10 h", "20 min", "6 min"} == set(labels.all_inner_texts())
    boxes = sorted((label.bounding_box() for label in labels.all()), key=lambda box: box["x"])
    assert all(left["x"] + left["width"] < right["x"] for left, right in zip(boxes, boxes[1:]))


def test_a_drag_zooms_and_the_zoom_outlasts_a_resize_a_theme_and_a_reload(night):
    tab = night(theme="dark")
    tab.mouse.move(*chart_point(tab, 0.26))
    tab.mouse.down()
    tab.mouse.move(*chart_point(tab, 0.74), steps=4)
    paint = tab.locator("[data-chart=context] .selection:visible").evaluate("box => getComputedStyle(box).background")
    *rgb, alpha = map(float, re.search(r"srgb ([\d.]+) ([\d.]+) ([\d.]+) / ([\d.]+)", paint).groups())
    assert min(rgb) > 0.8 and alpha > 0.15
    tab.mouse.up()
    picture = tab.locator("[data-chart=context] canvas")
    zoomed = picture.evaluate("canvas => canvas.toDataURL()")
    for width, theme in ((700, "light"), (DESKTOP, "dark")):
        tab.set_viewport_size({"width": width, "height": 850})
        tab.emulate_media(color_scheme=theme)
        settle(tab)
        assert in_view(tab) == (16, 45) and picture.bounding_box()["width"] < width and height_of(tab, "kind-prefix")
    assert picture.evaluate("canvas => canvas.toDataURL()") == zoomed
    tab.reload()
    assert in_view(tab) == (16, 45)
    tab.mouse.dblclick(*chart_point(tab, 0.5, "cost"))
    assert in_view(tab) == () and picture.evaluate("canvas => canvas.toDataURL()") != zoomed


def test_fingers_choose_zoom_and_pinch(night):
    tab = night(width=PHONE)
    tab.touchscreen.tap(*chart_point(tab, 0.16))
    expect(tab.locator(".inspector h3")).to_have_text("Call 10 of 60")
    swipe(tab, (0.26, 0.74))
    assert in_view(tab) == (16, 45)
    swipe(tab, (0.4, 0.2), (0.6, 0.8))
    assert in_view(tab) == (26, 35)
    tab.get_by_role("button", name="Zoom out").tap()
    assert in_view(tab) == (21, 40)


def test_keys_walk_the_calls_and_the_misses(night):
    tab = night()
    chart = tab.get_by_role("slider", name="Context at each call")
    for key, call in (("Home", 1), ("ArrowRight", 2), ("n", 31), ("n", 49), ("p", 31), ("+", 31), ("End", 60)):
        chart.press(key)
        expect(chart).to_have_attribute("aria-valuenow", str(call))
        expect(tab.locator(".inspector h3")).to_have_text(f"Call {call} of 60")
    assert in_view(tab) == (31, 60)


def test_legends_have_figures_at_rest_and_follow_the_pointer(night):
    tab = night("&layers=cache")
    legend = tab.locator("[data-chart=context] .legend .layer + b")
    expect(legend).to_have_text(["0", "180k", "2"])
    tab.mouse.move(*chart_point(tab, 0.16))
    expect(legend).to_have_text(["70k", "5k", "2"])
    tab.mouse.move(0, 0)
    expect(legend).to_have_text(["0", "180k", "2"])


def test_the_layers_are_drawn_in_proportion_and_add_up_to_the_context(work, visit):
    tab = visit(work.page, f"session={work.dearest}&zoom=150-154&call=154")
    sizes = {
        name: float(figure.rstrip("k")) * (1000 if figure.endswith("k") else 1)
        for name, figure in tab.locator("[data-chart=context] .legend li:has(.layer)").evaluate_all(
            "keys => keys.map(key => [key.childNodes[1].textContent, key.lastChild.textContent])"
        )
    }
    context = int(tab.inner_text(".inspector dd >> nth=0").replace(",", ""))
    assert sum(sizes.values()) == pytest.approx(context, abs=3000)
    drawn = height_of(tab, "kind-tool_results") / height_of(tab, "kind-prefix")
    assert drawn == pytest.approx(sizes["Tool results"] / sizes["Prefix"], rel=0.15)
    tab.get_by_role("button", name="Cache", exact=True).click()
    assert not height_of(tab, "kind-prefix") and height_of(tab, "read") > 150 and in_view(tab) == (150, 154)
