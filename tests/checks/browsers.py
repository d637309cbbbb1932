"""The main jobs, in real Firefox and WebKit.

xvfb-run -s "-screen 0 1920x1080x24" python -m tests.checks.browsers [firefox] [webkit] [--shots FOLDER]

It needs selenium from PyPI, geckodriver on the PATH,
and Debian's firefox-esr, webkit2gtk-driver, xvfb and xauth.
"""

import argparse
import shutil
import sys
import tempfile
from itertools import product
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException, WebDriverException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import WebDriverWait

import convlens
from tests.browser.test_screens import DEEP, PAGES
from tests.support.networks import classifier
from tests.support.projector import MEASURE_PAGE
from tests.support.server import running_server

PATIENCE_SECONDS = 30
RECORD_ERRORS = """window.errors = [];
addEventListener("error", ({ message }) => errors.push(message));
addEventListener("unhandledrejection", ({ reason }) => errors.push(String(reason)));"""


def firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit():
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, webdriver.WebKitGTKService(shutil.which("WebKitWebDriver")))


class Visitor:
    def __init__(self, driver, url, folder):
        self.driver, self.url, self.folder = driver, url, folder
        self.until = WebDriverWait(driver, PATIENCE_SECONDS, 0.1, [StaleElementReferenceException]).until

    def open(self, address):
        self.driver.get(self.url + address if address.startswith("/") else address)
        self.driver.execute_script(RECORD_ERRORS)

    def see(self, selector, text=""):
        def shown(driver):
            found = (each for each in driver.find_elements("css selector", selector) if each.is_displayed())
            return next((each for each in found if text in each.get_property("textContent")), None)

        return self.until(shown, f"no {selector} with {text!r}")

    def holds(self, expression):
        self.until(lambda driver: driver.execute_script(f"return Boolean({expression})"), expression)

    def at(self, layer, cell):
        """The result on the stage."""
        value = self.see(f'[data-layer="{layer}"][data-cell="{cell}"] [data-value]')
        return float(value.get_attribute("data-value"))

    def press(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def menu(self, name):
        self.see("#menu summary").click()
        self.see("#menu :is(a, button)", name).click()


def take_over_the_front_door(user):
    user.open("/")
    started = user.see("[data-stage]").get_attribute("data-cell")
    user.holds(f"document.querySelector('[data-stage]').dataset.cell !== '{started}'")
    user.see("#zoom").click()
    user.see(".transport")
    user.see("[data-stage][data-layer='0'] [data-value]")


def step_through_a_scene(user):
    outputs = [*convlens.load("whole-network").run().values()]
    user.open("/?scene=whole-network")
    user.press(Keys.ARROW_RIGHT)
    assert user.at(0, "0,0,1") == outputs[0][0, 0, 1]
    user.press("]")
    assert user.at(1, "0,0,0") == outputs[1][0, 0, 0]
    user.driver.back()
    user.at(0, "0,0,1")


def change_the_theme(user):
    user.open("/")
    for paper in ("rgb(17, 22, 29)", "rgb(255, 255, 255)"):
        user.menu("Light or dark")
        user.holds(f"getComputedStyle(document.body).backgroundColor === '{paper}'")


def share_and_export(user):
    user.open("/?scene=two-filters")
    user.menu("Share")
    user.see("dialog h2", "Share")
    user.see("dialog .close").click()
    user.menu("Export")
    user.holds("document.querySelector('dialog img')?.naturalWidth")
    user.driver.execute_async_script("document.querySelector('dialog img').decode().then(arguments[0])")


def type_a_number(user):
    user.open("/workbench")
    user.see("#cell:focus")
    user.press("7", Keys.ENTER)
    user.see("[data-grid=input] text", "7")
    user.see("#add-layer").click()
    user.see(".layer-menu button", "ReLU").click()
    assert user.at(1, "0,0,0") == 0


def present_and_change_the_stride(user):
    user.open("/?scene=two-filters&present=1")
    user.holds("document.querySelector('.projector-tools')")
    user.press("s")
    user.see(".dials b", "2")
    user.press(Keys.PAGE_DOWN)
    user.see('[data-cell="0,0,1"][data-beat="0"]')


def answer_in_a_lesson(user):
    user.open("/course/channels/2")
    user.see("[data-choice=right]").click()
    user.see("#verdict", "Right!")


def practise(user):
    user.open("/practice?topic=landing&seed=4")
    user.see(".blanks input").send_keys("-13", Keys.ENTER)
    user.see("#verdict", "Right.")


def open_a_map_and_ask_why(user):
    user.open("/overview?scene=digits")
    user.holds("document.querySelector('.loupe')")
    # The drivers cannot click an SVG link as an element, so the pointer goes there.
    ActionChains(user.driver).click(user.see("[data-heading='3'] .plate")).perform()
    user.see("[data-stage][data-layer='3']")
    user.open("/why?layer=8")
    user.see(".term").click()
    user.see(".trail li:nth-child(3)")


def travel_along_a_deep_network(user):
    user.open(f"/overview?scene={DEEP}")
    user.see("[data-mosaic^='0 '] image[href]")
    user.see(".pane").send_keys(Keys.ARROW_RIGHT, Keys.END)
    user.see("[data-mosaic^='39 '] image[href]")
    user.open(f"/overview?scene={DEEP}&layer=0")
    user.see("#all-maps").click()
    user.see("dialog image[href]")


def draw_a_seven(user):
    user.open("/draw")
    pad = user.see("canvas")
    user.holds("performance.getEntriesByType('resource').some(({ name }) => name.endsWith('pad.js'))")
    side = pad.size["width"] // 4
    stroke = ActionChains(user.driver).move_to_element_with_offset(pad, -side, -side).click_and_hold()
    stroke.move_by_offset(2 * side, 0).move_by_offset(-side, 5 * side // 2).release().perform()
    user.see("[data-class]", "7")


def open_a_model(user):
    (file := user.folder / "pets.onnx").write_bytes(classifier().content())
    user.open("/models")
    user.driver.find_element("name", "file").send_keys(str(file))
    user.see("[data-choice]")


def walk_an_offline_file(user):
    user.open(convlens.load("whole-network").save(user.folder / "walk.html").as_uri())
    user.holds("location.hash")
    user.press("]")
    user.at(1, "0,0,0")


def open_a_filter(user):
    user.open("/?scene=digits&layer=3&picture=filters")
    ActionChains(user.driver).click(user.see("[data-way='7'] image")).perform()
    user.see(".transport [data-place]", "Filter 7 of 16")


def cover_up_the_evidence(user):
    user.open("/why?scene=digits")
    user.holds("performance.getEntriesByType('resource').some(({ name }) => name.endsWith('cover.js'))")
    before = user.see(".reading").get_property("innerHTML")
    ActionChains(user.driver).click_and_hold(user.see(".cover svg")).move_by_offset(8, 8).release().perform()
    user.until(lambda _: user.see(".reading").get_property("innerHTML") != before, "the answer stayed")


def follow_a_gradient(user):
    gradient = convlens.load("kernel-gradient").explain(0, (0, 0, 0, 1), gradient="weights")
    user.open("/?scene=kernel-gradient&layer=0&gradient=weights")
    user.press(Keys.ARROW_RIGHT)
    assert user.at(0, "0,0,0,1") == gradient.value


def train(user):
    user.open("/train?scene=learn-kernel&steps=3")
    user.holds("performance.getEntriesByType('resource').some(({ name }) => name.includes('/train/step'))")
    user.see("#train-play").click()
    user.see("#train-play", "Replay")


def follow_a_room(user):
    user.open("/?scene=whole-network&present=1")
    user.holds("document.querySelector('.projector-tools')")
    user.press("q")
    code, wall = user.see(".door .room-code").text, user.driver.current_window_handle
    user.driver.switch_to.new_window("window")
    phone = user.driver.current_window_handle
    user.open(f"/room/{code}")
    user.at(0, "0,0,0")
    user.driver.switch_to.window(wall)
    user.see("dialog .close").click()
    user.press("]")
    user.driver.switch_to.window(phone)
    user.at(1, "0,0,0")
    user.driver.close()
    user.driver.switch_to.window(wall)
    user.driver.execute_script("sessionStorage.clear()")


def read_every_page(user):
    """No digit is under the least size, at a desk or on a wall."""
    wall = user.driver.execute_script("return 28 * Math.min(innerWidth / 1920, innerHeight / 1080)")
    for address, (mode, least) in product(PAGES, (("", 12), ("&present=1", wall))):
        user.open(address + mode)
        script = f"return ({MEASURE_PAGE})([{least}, {least}])"
        try:
            user.until(lambda driver, script=script: not driver.execute_script(script))
        except TimeoutException:
            raise AssertionError(f"{address}{mode}: {user.driver.execute_script(script)}") from None


JOBS = (
    take_over_the_front_door,
    step_through_a_scene,
    change_the_theme,
    share_and_export,
    type_a_number,
    present_and_change_the_stride,
    answer_in_a_lesson,
    practise,
    open_a_map_and_ask_why,
    travel_along_a_deep_network,
    draw_a_seven,
    open_a_model,
    open_a_filter,
    cover_up_the_evidence,
    follow_a_gradient,
    train,
    read_every_page,
    follow_a_room,
    walk_an_offline_file,
)
ENGINES = {"firefox": firefox, "webkit": webkit}


def faults_in(job, user):
    try:
        job(user)
    except (AssertionError, WebDriverException) as error:
        return [f"{type(error).__name__}: {getattr(error, 'msg', error)}"]
    return user.driver.execute_script("return window.errors ?? []")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=ENGINES)
    parser.add_argument("--shots", type=Path, help="a folder for a screenshot of each job's end")
    asked, failed = parser.parse_args(), False
    with running_server() as server, tempfile.TemporaryDirectory() as folder:
        for name in asked.engines:
            with ENGINES[name]() as driver:
                print(name, driver.capabilities["browserVersion"])
                driver.set_window_size(1366, 860)
                for job in JOBS:
                    faults = faults_in(job, Visitor(driver, server.url, Path(folder)))
                    print(
                        name, driver.capabilities["browserVersion"], job.__name__, faults or "ok", flush=True
                    )
                    failed |= bool(faults)
                    if asked.shots:
                        driver.save_screenshot(asked.shots / f"{name}-{job.__name__}.png")
    sys.exit(failed)


if __name__ == "__main__":
    main()
