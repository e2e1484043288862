"""The three jobs, in headless Chromium."""

import shutil
from threading import Thread

import pytest

from symgrad.web import listening

playwright = pytest.importorskip("playwright.sync_api", reason="Playwright is not installed")
expect = playwright.expect
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on the PATH")


@pytest.fixture(scope="module")
def site():
    expect.set_options(timeout=60_000)
    with listening(0) as server, playwright.sync_playwright() as driver:
        assert server.socket.getsockname()[0] == "127.0.0.1"
        Thread(target=server.serve_forever, daemon=True).start()
        browser = driver.chromium.launch(executable_path=CHROMIUM)
        yield browser, f"http://127.0.0.1:{server.port}/"
        browser.close()
        server.shutdown()


@pytest.fixture
def page(site):
    """The page must not fail, break its own policy, or ask for anything from elsewhere."""
    browser, address = site
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or faults.append(r.url))
    page.goto(address)
    yield page
    page.close()
    assert faults == []


def job(page, name):
    page.get_by_role("link", name=name).click()
    return page.locator(f"main[data-job={name.lower()}]")


def test_derive(page):
    main = job(page, "Derive")
    main.locator("[name=cost]").fill("f(x) = ||A x - b||^2 + (")
    expect(main.locator("label:has([name=cost]) + .error")).to_contain_text("^")
    main.locator("[name=cost]").fill("f(x) = ||A x - b||^2")
    expect(main.locator(".reading")).to_contain_text("inferred")
    expect(main.locator(".error")).to_have_count(0)
    main.get_by_role("button", name="Derive").click()
    expect(main.locator("section")).to_contain_text("every line checked")
    for name, expected in [("LaTeX", r"2A^\top(Ax-b)"), ("NumPy", "importnumpy")]:
        button = main.get_by_role("button", name=f"Copy {name}").element_handle()
        button.click()
        page.wait_for_function("button => button.textContent.includes('Copied')", arg=button)
        assert expected in page.evaluate("navigator.clipboard.readText()").replace(" ", "")


def test_check(page):
    main = job(page, "Check")
    lines = ["f(x) = (x + 1)^2", "f(x) = x^2 + 2x + 1", "f'(x) = 2x + 1"]
    main.locator("[name=derivation]").fill("\n".join(lines))
    page.keyboard.press("Control+Enter")
    expect(main.locator(".lines li")).to_have_class(["", "holds", "wrong"])
    expect(main.locator("section")).to_contain_text("Counterexample")


def test_fit_a_dropped_file(page):
    main = job(page, "Fit")
    main.locator("[name=model]").fill("y = a + b*x")
    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "points.csv"));
            return transfer;
        }""",
        "x;y\n0;1,25\n1;4,75\n2;8,25\n",
    )
    main.locator("[name=table]").dispatch_event("drop", {"dataTransfer": dropped})
    expect(main.locator("section")).to_contain_text("3.5")
    assert main.locator("section img").first.evaluate("image => image.naturalWidth") > 300


@pytest.mark.parametrize("name", ["Derive", "Check", "Fit"])
def test_every_example_works(page, name):
    main = job(page, name)
    examples = main.locator(".examples button").all()
    assert len(examples) > 1
    for example in examples:
        example.click()
        expect(main.locator("section")).to_have_attribute("aria-busy", "false")
        expect(main.locator(".error")).to_have_count(0)
        expect(main.locator("section .good, section .bad").first).to_be_visible()
