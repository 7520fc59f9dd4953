"""The view and the explorer in a real JupyterLab. Screenshots go to build/screenshots."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.browser

ROOT = Path(__file__).parents[2]
SCREENSHOTS = ROOT / "build" / "screenshots"
PATIENCE_SECONDS = 180


@pytest.fixture
def lab_url(tmp_path):
    shutil.copy(ROOT / "notebooks" / "explore.ipynb", tmp_path)
    settings = tmp_path / "config/lab/user-settings/@jupyterlab"
    for plugin, values in {
        "apputils-extension/themes": {"adaptive-theme": True},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},
    }.items():
        file = settings / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))
    folders = {
        f"JUPYTER_{name.upper()}_DIR": str(tmp_path / name) for name in ("config", "runtime")
    }
    token = secrets.token_hex()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--LabApp.expose_app_in_browser=1"]
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options, "--LabApp.extension_manager=readonly"],
        cwd=tmp_path,
        env={**os.environ, **folders, "JUPYTER_TOKEN": token, "PYTHONPATH": str(ROOT)},
    )
    try:
        yield f"{address_of(tmp_path / 'runtime')}lab/tree/explore.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def address_of(runtime):
    for _ in range(PATIENCE_SECONDS):
        started = list(runtime.glob("jpserver-*.json"))
        time.sleep(1)
        if started:
            return json.loads(started[0].read_text())["url"]
    raise TimeoutError("JupyterLab did not start")


@pytest.fixture
def page(lab_url):
    from playwright.sync_api import expect, sync_playwright

    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chrome")
    assert chromium, "install Chromium, or set CHROMIUM to its path"
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1400, "height": 2400}, device_scale_factor=1.5)
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        page.goto(lab_url)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status"
            " === 'idle'"
        )
        page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")
        yield page
        browser.close()


def drag_over(page, words):
    words.scroll_into_view_if_needed()
    box = words.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 1, middle)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 1, middle, steps=4)
    page.mouse.up()


def test_the_view_and_the_explorer(page):
    from playwright.sync_api import expect

    view = page.locator(".gm-report").first
    explorer = page.locator(".gx")
    expect(explorer).to_contain_text("5 reports")
    expect.set_options(timeout=30_000)
    expect(view.locator(".gm-answer")).to_contain_text("$4.2 billion")
    expect(page.locator(".gm-report mjx-container")).to_have_count(0)
    view.screenshot(path=SCREENSHOTS / "report-light.png")

    view.locator(".gm-answer mark", has_text="$4.2 billion").click()
    selected = view.locator(".gm-card:has(input:checked)")
    expect(selected.locator("mark").first).to_contain_text("4,212")
    expect(selected).to_be_visible()

    explorer.get_by_placeholder("Search").fill("get help")
    expect(explorer.locator(".gx-row")).to_have_count(1)
    explorer.locator(".gm-card").get_by_role("button", name="Wrong").first.click()
    expect(explorer).to_contain_text("Marked as a false alarm")
    explorer.get_by_placeholder("Search").fill("")
    expect(explorer.locator(".gx-row")).to_have_count(5)

    explorer.get_by_label("Column").select_option(label="model: large (2)")
    expect(explorer.locator(".gx-row")).to_have_count(2)
    explorer.get_by_label("Column").select_option(label="Any column")
    expect(explorer.locator(".gx-row")).to_have_count(5)

    # M and R would turn the cell into Markdown or raw text, if JupyterLab heard them.
    explorer.locator(".gx-row").nth(1).click()
    expect(explorer).to_contain_text("2 of 5")
    page.keyboard.press("k")
    expect(explorer).to_contain_text("1 of 5")
    page.keyboard.press("r")
    expect(explorer).to_contain_text("2 marks")
    drag_over(page, explorer.locator(".gm-answer mark", has_text="2023").first)
    page.keyboard.press("m")
    expect(explorer.locator(".gx-miss")).to_contain_text("2023")
    explorer.screenshot(path=SCREENSHOTS / "explorer-miss.png")
    explorer.get_by_role("button", name="Undo").click()
    expect(explorer.locator(".gx-miss")).to_have_count(0)
    explorer.screenshot(path=SCREENSHOTS / "explorer-light.png")

    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#jupyterlab-splash")).to_have_count(0)
    view.screenshot(path=SCREENSHOTS / "report-dark.png")
    explorer.screenshot(path=SCREENSHOTS / "explorer-dark.png")
