"""The page in headless Chromium."""

import re
import shutil

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import hyster_ilp
from hyster_ilp.api.reading import read_labels
from hyster_ilp.report import player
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
    """Write a report and open it. The console must stay silent, and the page must ask no server for anything."""
    page, path, said, requested = browser.new_page(), tmp_path / "report.html", [], []
    page.on("console", lambda message: said.append(message.text))
    page.on("pageerror", lambda error: said.append(error))
    page.on("request", lambda request: requested.append(request.url))

    def open_report(*arguments, **options):
        hyster_ilp.write_report(path, *arguments, **options)
        page.goto(path.as_uri())
        page.wait_for_selector("body.ready")
        return page

    yield open_report
    page.close()
    assert said == []
    assert [url for url in requested if not url.startswith((tmp_path.as_uri(), "blob:"))] == []


def test_it_plays_and_goes_to_each_mistake(show, simulation):
    scenes = simulation.scenes[:3]
    labels = [label for label in simulation.labels if label.scene in {scene.name for scene in scenes}]
    page = show(scenes, {"paper": "hyster2", "learned": "learned"}, labels, tried=["contact"])
    expect(page.locator("article .sentence")).to_have_count(13)  # five of hyster2, and eight of learned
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
    expect(page.locator("#graph .behind").first).to_be_attached()

    page.locator("#mistakes button", has_text="miss").first.press("Enter")
    expect(page.locator("#why .fails").first).to_be_visible()
    chosen = page.locator("#mistakes [aria-current]").inner_text()
    page.keyboard.press("n")
    expect(page.locator("#mistakes [aria-current]")).not_to_have_text(chosen, use_inner_text=True)
    chosen = page.locator("#mistakes [aria-current]").inner_text()
    expect(page.locator("#scene")).to_have_value(chosen.split()[-1])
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
        "#scores table",
        "#origins",
        "#scene",
        "#stage",
        "#timeline",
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
    expect(page.locator("#causal")).to_be_hidden()
    page.locator("#timeline rect.label").click()
    expect(page.locator("#why")).to_contain_text("relay(a,b,c) does not happen at frame 19")
    expect(page.locator("#why .fails")).to_contain_text("the distance between b and c is 0.25 units")
    page.locator("#timeline rect.detected").click()
    expect(page.locator("#why")).to_contain_text("Detected but not labelled: relay(a,b,c) at frame 0")


MEET = """#const near = {}. close(A,B,T) :- distance(A,B,T,D), D < near, A < B. assumes(symmetric(meet),true).
    happens(start(meet(A,B)),T) :- close(A,B,T), not close(A,B,T-1).
    happens(end(meet(A,B)),T) :- close(A,B,T-1), time(T), not close(A,B,T)."""
# b passes a, and is lost from frame 21 to 23. c is near a from frame 18 to 22.
YARD = scene_of(
    {
        "a": [0] * 40,
        "b": [None if 21 <= time <= 23 else (time - 20) / 10 for time in range(40)],
        "c": [(0, 0.49 if 18 <= time <= 22 else 9) for time in range(40)],
    },
    fps=10,
)
MEETINGS = [
    Event("s", "meet", "b", "a", 12, 25),
    Event("s", "meet", "b", "a", 24, 27),
    Event("s", "labelled", "", "", 0, 39),
]


def test_the_charts_agree_with_the_scores_and_with_detect(show):
    page = show(YARD, rules_of(MEET.format(500)), MEETINGS)
    _, _, missed, alarms, precision, recall, f1 = page.locator("#scores tbody td").all_inner_texts()
    assert (missed, recall) == ("10 frames", "0.375")
    expect(page.locator(".tally.labelled")).to_have_text("labelled: 38% of 16 frames pass; 3 with no value")
    # 3 pairs in 40 frames, each pair once, less the 6 times that one is lost and the 13 that it is labelled.
    expect(page.locator(".tally").last).to_contain_text("of 101 pass")
    expect(page.locator(".trial:visible .score")).to_have_text(f"precision {precision}, recall {recall}, F1 {f1}")
    for table in page.locator("#origins tbody").all():
        counts = np.array(table.locator("td").all_inner_texts(), dtype=int).reshape(-1, 2).sum(axis=0)
        assert [f"{count} frames" for count in counts] == [missed, alarms]

    chart, seen = page.locator("figure svg"), set()
    chart.hover()
    box = chart.bounding_box()
    page.mouse.down()
    for share in (0.05, 0.15, 0.9):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + 20)
        value = re.fullmatch(r"#const near = (\d+)\.", page.locator(".trial:visible code").inner_text())[1]
        score = hyster_ilp.score(YARD, rules_of(MEET.format(value)), MEETINGS)["meet"]
        expect(page.locator(".trial:visible .score")).to_have_text(str(score))
        seen.add(score)
    assert len(seen) > 1


def test_the_explanation_follows_the_frame_and_a_link_restores_it(show):
    page = show(YARD, {"tight": rules_of(MEET.format(500)), "loose": rules_of(MEET.format(650))}, MEETINGS)
    expect(page.locator("#timeline .lost")).to_have_text("b is not tracked in frames 21\N{EN DASH}23")
    assert page.locator("#timeline .subject > text title").all_text_contents() == [
        "meet(a,c)",
        "meet(a,b)",
        "meet(b,c)",
    ]
    page.locator("#timeline rect.label").first.press("Enter")
    expect(page.locator("#chosen")).to_contain_text("Labelled: meet(b,a) at frames 12\N{EN DASH}25")
    expect(page.locator("#why .holds")).to_have_text("distance between A and B is 0.2 units, under 0.5 units")
    expect(page.locator("#stage .measured.holds")).to_have_count(1)
    page.locator("#scene").focus()
    for _ in range(3):
        page.keyboard.press("j")
    expect(page.locator("#why .fails")).to_have_text(
        "distance between A and B is 0.5 units, but must be under 0.5 units"
    )
    expect(page.locator("#plots .value")).to_have_text("0.5 units")

    page.locator("#filter").select_option("meet: found only by loose")
    page.keyboard.press("n")
    expect(page.locator("#chosen")).to_contain_text("Detected by one rule set only")
    page.reload()
    expect(page.locator("#chosen")).to_contain_text("Detected by one rule set only")
    page.go_back()
    expect(page.locator("#frame")).to_contain_text("frame 15 ")
    link = page.url
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#chosen")).to_contain_text("Labelled: meet(b,a) at frames 12\N{EN DASH}25")
    expect(page.locator("#frame")).to_contain_text("frame 15 ")

    assert all(page.locator(own).bounding_box()["y"] < 600 for own in ("#stage", "#why"))
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_edited_labels_survive_a_reload_and_read_back(show, tmp_path):
    name = '=1+1,"x"'
    scenes = [scene_of({name: [0, 0, 1, *[0] * 27]}, "@s"), scene_of({"a": [0] * 30}, "t")]
    rules = rules_of(
        "happens(hop(A),T) :- x(A,T,X), X > 500. happens(start(out(A)),T) :- x(A,T,X), X > 9000. "
        "happens(end(out(A)),T) :- x(A,T,X), X < 0."
    )
    other = Event("@s", "other", "", "", 7, 7)
    labels = [Event("@s", "out", name, "", 10, 20), Event("t", "hop", "a", "", 5, 5), other]
    page = show(scenes, rules, labels, settings=["tolerance=0"])

    def go_to(text):
        page.locator("#mistakes button", has_text=text).click()
        expect(page.locator("#chosen")).to_contain_text(text)

    go_to("frame 2")
    page.locator("#accept").click()
    go_to("frames 10\N{EN DASH}20")
    page.locator("#end-here").click()
    page.keyboard.press("j")
    page.locator("#start-here").click()
    go_to("frame 5")
    page.locator("#delete").click()
    page.reload()
    expect(page.locator("#edits")).to_contain_text("4 edits")

    def downloaded():
        with page.expect_download() as download:
            page.locator("#download").click()
        download.value.save_as(path := tmp_path / "edited.csv")
        assert not re.search(r'(^|,)"?[=@]', path.read_text(encoding="utf-8"), re.MULTILINE)
        return set(read_labels([path], scenes))

    kept = {other, Event("@s", "hop", name, "", 2, 2)}
    assert downloaded() == kept | {Event("@s", "out", name, "", 14, 15), Event("t", "labelled", "", "", 0, 29)}
    page.locator("#undo").click()
    page.locator("#undo").click()
    assert downloaded() == kept | {Event("@s", "out", name, "", 10, 15), labels[1]}


def test_a_thinned_scorecard_still_plays_and_loops(show, monkeypatch):
    for name in ("MOST_BYTES", "_LEAST_BYTES", "MOST_VALUES", "_LEAST_VALUES"):
        monkeypatch.setattr(player, name, 2000)
    rules = rules_of(
        "#const cut = 2500. earns(far(A),1,3,T) :- x(A,T,X), X > 5000. earns(far(A),2,1,T) :- x(A,T,X), X < 0. "
        "out(A,T) :- points(far(A),-1,1,T,P), P >= cut. happens(start(far(A)),T) :- out(A,T), not out(A,T-1). "
        "happens(end(far(A)),T) :- out(A,T-1), time(T), not out(A,T)."
    )
    scene = scene_of({"a": [time / 100 for time in range(2000)]}, fps=100)
    page = show(scene, rules, [Event("s", "far", "a", "", 522, 1999)])
    expect(page.locator("#left-out")).to_contain_text("the player has as few as one sample in 4")
    expect(page.locator("#whole")).to_be_visible()
    expect(page.locator("#now > ul li").first).to_contain_text("is 3 points, at least 2.5 points")
    expect(page.locator("#why .unearned")).to_contain_text(
        "would earn 1 point: x of A is 5.11 units, not under 0 units"
    )
    before = page.locator("#stage").inner_html()
    page.locator("#loop").check()
    page.locator("#speed").select_option("4")
    page.keyboard.press("k")
    page.wait_for_function("() => state.time < 500")
    page.keyboard.press("k")
    assert 452 <= int(page.locator("#time").input_value()) <= 571
    assert page.locator("#stage").inner_html() != before


def test_footage_lies_under_the_tracks_and_a_misfit_is_said(show, tmp_path):
    av = pytest.importorskip("av")
    for name, frames, side in [("fits", 20, 64), ("short", 10, 32)]:
        with av.open(tmp_path / f"{name}.webm", "w") as file:
            stream = file.add_stream("libvpx", rate=10, width=side, height=side)
            for _ in range(frames):
                file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((side, side, 3), np.uint8))))
            file.mux(stream.encode())
    scene = scene_of({"a": [(48, 16)] * 20}, fps=10, space="2d")
    page = show(scene, rules_of("happens(e(A),T) :- x(A,T,X), X < 0."), videos=[tmp_path / "fits.webm"])
    expect(page.locator("#video")).to_be_visible()
    expect(page.locator("#video-note")).to_be_empty()
    video, body = (page.locator(own).bounding_box() for own in ("#video", "#stage .body"))
    shares = [(body[at] + body[side] / 2 - video[at]) / video[side] for at, side in [("x", "width"), ("y", "height")]]
    assert shares == pytest.approx([0.75, 0.25], abs=0.01)
    page.locator("#time").fill("12")
    assert page.evaluate("video.currentTime") == pytest.approx(1.25)
    page.locator("#video-file").set_input_files(tmp_path / "short.webm")
    expect(page.locator("#video-note")).to_have_text(
        "The video is of another length: it lasts 1.0 s, and the tracks end at 2.0 s. "
        "The video is of another size: it is 32×32 px, and the tracks reach 48×16."
    )
