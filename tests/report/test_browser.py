"""The page in headless Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import hyster_ilp
from hyster_ilp.scene.events import Event
from tests.helpers import rules_of, scene_of

MARKUP = "</script><b>x"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        quiet = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def show(browser, tmp_path):
    """Write a report and open it. The console must stay silent, and the page must ask for nothing."""
    page, path, said, requested = browser.new_page(), tmp_path / "report.html", [], []
    page.on("console", lambda message: said.append(message.text))
    page.on("pageerror", lambda error: said.append(error))
    page.on("request", lambda request: requested.append(request.url))

    def open_report(*arguments, **options):
        hyster_ilp.write_report(path, *arguments, **options)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (said, set(requested)) == ([], {path.as_uri()})


def test_it_plays_and_goes_to_each_mistake(show, simulation):
    scenes = simulation.scenes[:5]
    labels = [label for label in simulation.labels if label.scene in {scene.name for scene in scenes}]
    page = show(scenes, {"paper": "hyster2", "learned": "learned"}, labels)
    expect(page.locator("article .sentence")).to_have_count(10)
    assert page.locator("figure.threshold").count() >= 10

    page.locator("#time").fill("0")
    before = page.locator("#stage").inner_html()
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#frame")).to_contain_text("frame 1")
    page.keyboard.press("k")
    expect(page.locator("#play")).to_have_text("Play")
    assert page.locator("#stage").inner_html() != before

    alarm = page.locator("#mistakes button", has_text="false alarm").last
    _, frame, _, scene = alarm.locator(".faint").inner_text().replace(",", "").split()
    alarm.click()
    expect(page.locator("#frame")).to_contain_text(f"frame {frame} ")
    expect(page.locator("#scene")).to_have_value(scene)
    expect(page.locator("#why")).to_contain_text(f"happens at frame {frame}")
    assert page.locator("#graph .behind").count() > 0

    page.locator("#mistakes button", has_text="miss").first.press("Enter")
    expect(page.locator("#why .fails").first).to_be_visible()
    chosen = page.locator("#mistakes [aria-current]").inner_text()
    page.keyboard.press("n")
    assert page.locator("#mistakes [aria-current]").inner_text() != chosen
    page.locator("#timeline .detected").first.press("Enter")
    expect(page.locator("#timeline :focus")).to_have_count(1)
    expect(page.locator("#why")).to_contain_text("Detected")


def test_names_stay_text(show):
    rules = rules_of(f'assumes(name(e),"{MARKUP}"). happens(e(A),T) :- x(A,T,X), X > 1500.  % {MARKUP}')
    scene = scene_of({MARKUP: [0, 1, 2]}, MARKUP, attributes={"color": (MARKUP,), "shape": ("constructor",)})
    page = show(
        [scene], {MARKUP: rules}, [Event(MARKUP, MARKUP, MARKUP, "", 0, 0)], title=MARKUP, settings=["tolerance=0"]
    )
    for place in (
        "h1",
        "table",
        "#scene",
        "#stage",
        "#timeline",
        "#graph",
        "#mistakes",
        "#why",
        ".sentence",
        "article pre",
    ):
        expect(page.locator(place)).to_contain_text(MARKUP)
    assert page.locator("b", has_text="x").filter(has_not_text=MARKUP).count() == 0
    assert page.locator("script").count() == 2


def test_a_lasting_miss_in_a_long_scene_with_boxes_and_body_parts(show):
    path = [(time / 100, 0) for time in range(3000)]
    numbers = {
        "width": np.ones(3000),
        "height": np.ones(3000),
        "nose_x": np.full(3000, np.nan),
        "nose_y": np.ones(3000),
    }
    numbers["nose_x"][2500] = 25
    rules = rules_of(
        "#const far = 26000. happens(start(out(A)),T) :- x(A,T,X), X > far. happens(end(out(A)),T) :- x(A,T,X), X < 9."
    )
    page = show([scene_of({"a": path}, numbers=numbers)], rules, [Event("s", "out", "a", "", 2400, 2999)])
    expect(page.locator("#mistakes button")).to_contain_text("frames 2400")
    expect(page.locator("#frame")).to_have_text("frame 2500")
    expect(page.locator("#why .fails")).to_contain_text("is 25 units, but must be over 26 units (far)")
    expect(page.locator("#stage .box, #stage .part")).to_have_count(2)


@pytest.mark.parametrize("paths", [{"a": [0], "b": [1]}, {"a": [0, 0, 0]}, {"a": [None, None, 0]}])
def test_no_labels_no_events_or_one_frame_still_give_a_page(show, paths):
    page = show([scene_of(paths)], rules_of("happens(near(A,B),T) :- distance(A,B,T,D), D < 500."))
    expect(page.locator("#watch")).to_contain_text("There are no labels")
    expect(page.locator("#timeline")).to_contain_text("No events")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#play")).to_have_text("Play")


def test_an_event_of_three_objects_is_listed_drawn_and_explained(show):
    rules = rules_of("happens(relay(A,B,C),T) :- distance(A,B,T,D), D < 500, distance(B,C,T,E), E < 200, A != C.")
    scene = scene_of({"a": [0, *[9] * 18, 0], "b": [0.4] * 20, "c": [0.5, *[5] * 18, 0.65]})
    page = show(scene, rules, [Event.of("s", "relay", "abc", 19, 19)])
    expect(page.locator("#mistakes button")).to_have_count(2)
    expect(page.locator("figure.threshold")).to_have_count(2)
    expect(page.locator("#graph circle")).to_have_count(3)
    page.locator("#timeline rect.label").click()
    expect(page.locator("#why")).to_contain_text("relay(a,b,c) does not happen at frame 19")
    expect(page.locator("#why .fails")).to_contain_text("the distance between b and c is 0.25 units")
    page.locator("#timeline rect.detected").click()
    expect(page.locator("#why")).to_contain_text("Detected but not labelled: relay(a,b,c) at frame 0")
