"""The page in the folder $PAGE trains in Chromium, and follows a visitor's clicks."""

import os
import shutil
import unittest
from pathlib import Path

from playwright.sync_api import sync_playwright

PAGE = Path(os.environ["PAGE"])
# Whether the picture is more orange than blue, at a share of its width and height.
IS_ORANGE = """([x, y]) => {
  const picture = document.getElementById("picture");
  const [red, , blue] = picture.getContext("2d").getImageData(x * 480, y * 480, 1, 1).data;
  return red > blue;
}"""


class WebPage(unittest.TestCase):
    def setUp(self):
        driver = self.enterContext(sync_playwright())
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        self.page = browser.new_page(viewport={"width": 1000, "height": 760})
        errors = []
        self.page.on("pageerror", lambda error: errors.append(error))
        self.addCleanup(lambda: self.assertEqual(errors, []))
        self.page.goto((PAGE / "index.html").as_uri())

    def wait_for_loss(self, most):
        self.page.wait_for_function(f"Number(loss.value) < {most}", timeout=60_000)

    def test_the_module_takes_at_most_a_megabyte(self):
        self.assertLessEqual((PAGE / "trainer.js").stat().st_size, 10**6)

    def test_it_learns_the_spirals_and_can_be_paused(self):
        self.wait_for_loss(0.01)
        self.page.click("#pause")
        self.page.screenshot(path=PAGE / "screenshot.png")
        steps = self.page.inner_text("#steps")
        self.page.wait_for_timeout(300)
        self.assertEqual(self.page.inner_text("#steps"), steps)

    def test_its_predictions_follow_the_points_that_a_visitor_adds(self):
        self.page.select_option("#pattern", "none")
        self.page.wait_for_function("count.value == 0")
        for colour, x in [("blue", 60), ("orange", 340)]:
            self.page.select_option("#colour", label=colour)
            self.page.click("#picture", position={"x": x, "y": 200})
        self.page.wait_for_function("count.value == 2")
        self.wait_for_loss(0.001)
        self.assertFalse(self.page.evaluate(IS_ORANGE, [0.1, 0.4]))
        self.assertTrue(self.page.evaluate(IS_ORANGE, [0.9, 0.4]))


if __name__ == "__main__":
    unittest.main()
