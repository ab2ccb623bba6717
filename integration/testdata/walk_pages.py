"""Usage: walk_pages.py URL DIRECTORY

Walks in a browser from the root of what h5fuse serves to a preview, and saves a screenshot of each page.
"""

import os
import shutil
import sys
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

url, directory = sys.argv[1], Path(sys.argv[2])
options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium") or "chromium"
for flag in "headless", "disable-gpu", "disable-background-networking", "disable-component-update", "disable-sync", "window-size=1100,1000":
    options.add_argument(f"--{flag}")
options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
options.add_argument(f"--user-data-dir={directory}/profile")
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")

with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as browser:

    def arrive(title: str) -> None:
        WebDriverWait(browser, 120).until(lambda _: browser.title.startswith(title) and browser.execute_script("return document.readyState") == "complete")
        browser.save_screenshot(str(directory / f"{title}.png"))
        widths = [image.get_property("naturalWidth") for image in browser.find_elements(By.TAG_NAME, "img")]
        print(browser.find_element(By.TAG_NAME, "h1").text, *widths)

    browser.get(url)
    arrive("source.h5")
    for name in "entry/", "data":
        browser.find_element(By.LINK_TEXT, name).click()
        arrive(name.rstrip("/"))
    browser.find_element(By.NAME, "slice").send_keys("2, :, :32\n")
    arrive("data[2, :, :32]")
    browser.find_element(By.LINK_TEXT, "entry").click()
    arrive("entry")
    browser.find_element(By.LINK_TEXT, "events").click()
    arrive("events")
    print(browser.find_element(By.CSS_SELECTOR, "figure table").text)
