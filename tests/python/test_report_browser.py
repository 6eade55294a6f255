"""The page in Chromium. RISQ_TEST_BROWSER makes the lack of one a failure."""

import json
import os
import shutil
from importlib.util import find_spec

import pytest

import risq
from report_pages import HOSTILE, loans

SECTIONS = "summary data performance cutoffs importance drift leaks features model rebuild"
PLOTS = "roc pr ks calibration lift shap"
BLUE_PIXELS = """
const canvas = new OffscreenCanvas(200, 100).getContext("2d");
canvas.fillStyle = "white";
canvas.fillRect(0, 0, 200, 100);
canvas.drawImage(arguments[0], 0, 0, 200, 100);
const pixels = canvas.getImageData(0, 0, 200, 100).data;
return pixels.filter((red, at) => at % 4 == 0 && pixels[at + 2] - red > arguments[1]).length;
"""


@pytest.fixture
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    driver = shutil.which("chromedriver")
    if not (program and driver and find_spec("selenium")):
        refuse = pytest.fail if os.environ.get("RISQ_TEST_BROWSER") else pytest.skip
        refuse("there is no browser: this needs chromium, chromedriver and the selenium package")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    # Its sandbox cannot start as root or in most containers, and it opens only the test's own file.
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_page_shows_on_a_desk_and_a_phone_and_names_stay_text(browser, tmp_path):
    table = loans(1500)
    names = [*HOSTILE, "long_" * 30]
    table |= {name: table["debt"] + place * table["age"] for place, name in enumerate(names)}
    table["status"] = [HOSTILE[bad] for bad in table["bad"]]
    scorer = risq.Scorer(None, {"n_estimators": 5}, label="bad", time="day", hold_out=True)
    path = tmp_path / "page.html"
    risq.report.write(scorer.fit(table), table, path, amount="amount")

    browser.get_log("performance")  # of its first, empty tab
    browser.get(path.as_uri())
    for width in (1280, 360):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        assert browser.execute_script("return document.documentElement.scrollWidth") <= width
        for name in SECTIONS.split():
            section = browser.find_element("id", name)
            assert section.is_displayed()
            assert section.size["height"] > 80
        for name in PLOTS.split():
            image = browser.find_element("css selector", f"#plot-{name} img")
            assert image.size["width"] > 280
            assert image.size["height"] > (15 if name == "shap" else 200)
            assert browser.execute_script(BLUE_PIXELS, image, 15 if name == "shap" else 40) > 10

    assert browser.title == "Model report: bad"
    assert not browser.find_elements("css selector", "script, img:not([src^='data:'])")
    for place in ("features", "plot-shap"):
        shown = browser.find_element("id", place).text
        assert [name for name in names if name not in shown] == []
    assert "status looks like a leak" in browser.find_element("css selector", ".alerts li").text
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [each["params"] for each in events if each["method"] == "Network.requestWillBeSent"]
    asked = {each["request"]["url"] for each in sent if each["documentURL"] == path.as_uri()}
    assert {url for url in asked if not url.startswith("data:")} == {path.as_uri()}
