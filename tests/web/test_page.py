"""The page, as a user meets it in headless Chromium."""

import os
import re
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
        context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
        yield context, f"http://127.0.0.1:{server.port}/"
        browser.close()
        server.shutdown()


@pytest.fixture
def page(site):
    """The page must not fail, break its own policy, or ask for anything from elsewhere."""
    browser, address = site
    page = browser.new_page()
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: "Policy" in message.text and faults.append(message.text))
    page.on(
        "request", lambda r: r.url.startswith((address, "data:", "blob:")) or faults.append(r.url)
    )
    page.goto(address)
    yield page
    page.close()
    assert faults == []


COST = "f(x) = ||A x - b||^2"
TABLE = "x;y\n0;1,25\n1;4,75\n2;8,25\n3;11,75\n"


def job(page, name):
    page.get_by_role("link", name=name).click()
    return page.locator(f"main[data-job={name.lower()}]")


def field(main, name):
    return main.locator(f"[name={name}]:enabled")


def press(main, name):
    main.get_by_role("button", name=name, exact=True).click()
    expect(main.locator("section")).to_have_attribute("aria-busy", "false")


def derived(page, cost=COST):
    main = job(page, "Derive")
    field(main, "cost").fill(cost)
    press(main, "Derive")
    return main


def copied(page, main, name):
    button = main.get_by_role("button", name=f"Copy {name}")
    button.click()
    expect(button).to_contain_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


def test_derive(page):
    main = derived(page)
    expect(main.locator(".reading")).to_contain_text("inferred")
    expect(main.locator("section")).to_contain_text("every line checked")
    assert r"2A^\top(Ax-b)" in copied(page, main, "LaTeX").replace(" ", "")
    module = {}
    exec(copied(page, main, "NumPy"), module)
    assert list(module["gradient"](A=[[1, 0], [0, 2]], x=[1, 1], b=[0, 0])) == [2, 8]


def test_check(page):
    main = job(page, "Check")
    lines = ["f(x) = (x + 1)^2", "f(x) = x^2 + 2x + 1", "f'(x) = 2x + 1"]
    field(main, "derivation").fill("\n".join(lines))
    page.keyboard.press("Control+Enter")
    expect(main.locator(".marked > div")).to_have_class(["no-claim", "holds", "wrong"])
    expect(main.locator("section")).to_contain_text("Counterexample")


def test_check_takes_a_file_and_the_problem_that_was_set(page, tmp_path):
    (tmp_path / "übung.tex").write_text(r"We find $\nabla f(x) = 2 A x$.", "utf-8")
    main = job(page, "Check")
    field(main, "problem").fill("f(x) = x^T A x")
    field(main, "derivation_file").set_input_files(tmp_path / "übung.tex")
    expect(main.locator(".preview").first).to_contain_text("We find")
    expect(main.locator(".result")).to_contain_text("Wrong, first at übung.tex:1")
    field(main, "let").fill("A = A^T")
    press(main, "Check")
    expect(main.locator(".result")).to_contain_text("Correct")


def test_a_dropped_file_is_previewed_fitted_and_handed_out(page):
    main = job(page, "Fit")
    field(main, "model").fill("y = a + b*x")
    field(main, "table").fill("typed")
    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "points.csv"));
            return transfer;
        }""",
        TABLE,
    )
    field(main, "table").dispatch_event("drop", {"dataTransfer": dropped})
    expect(main.locator(".preview th")).to_have_text(["x", "y"])
    expect(main.locator("section")).to_contain_text("3.5")
    assert main.locator("section img").first.evaluate("image => image.naturalWidth") > 300
    markdown, latex = copied(page, main, "Markdown"), copied(page, main, "LaTeX")
    assert "Derivation" in markdown and markdown.count("data:image/png") == 2
    assert "Derivation" in latex and latex.count(r"\includegraphics") == 2
    for group, title, name, start in [
        ("Document", "HTML", "fit.html", b"<!DOCTYPE"),
        ("Plot: residuals", "PNG", "residuals.png", b"\x89PNG"),
    ]:
        main.get_by_text("Save", exact=True).click()
        with page.expect_download() as download:
            main.locator(".downloads p", has_text=group).get_by_role("button", name=title).click()
        assert download.value.suggested_filename == name
        assert download.value.path().read_bytes().startswith(start)
    main.get_by_role("button", name="Remove").click()
    expect(field(main, "table")).to_have_value("typed")


@pytest.mark.parametrize("name", ["Derive", "Check", "Fit"])
def test_every_example_works_on_a_phone(page, name):
    page.set_viewport_size({"width": 390, "height": 800})
    main = job(page, name)
    examples = main.locator(".examples button").all_inner_texts()
    assert len(examples) > 1
    for example in examples:
        press(main, example)
        expect(main.locator(".error")).to_have_count(0)
        expect(main.locator("section .good, section .bad").first).to_be_visible()
        expect(main.locator(".result :is(h1, table)").first).to_be_in_viewport()
        assert re.findall(r"\\|\[1ex\]", "".join(main.locator("math").all_text_contents())) == []
        assert cut_off(page) == []


def cut_off(page):
    return page.locator("html, .result .maths, .result .table").evaluate_all(
        "all => all.filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.textContent)"
    )


def test_reasons_stay_in_sight_as_the_window_narrows(page):
    main = derived(page)
    for width in (1024, 390):
        with page.expect_response(lambda response: "/derive" in response.url):
            page.set_viewport_size({"width": width, "height": 800})
        page.wait_for_function(
            """() => [...document.querySelectorAll(".result .reason")].every(
                reason => reason.getBoundingClientRect().right <= innerWidth - 20)"""
        )
        assert main.locator(".result .reason").count() >= 6 and cut_off(page) == []


def test_work_outlives_a_reload_and_back_and_a_link_reopens_it(page):
    field(job(page, "Check"), "derivation").fill("1 + 1 = 2 & more")
    main = derived(page)
    field(main, "cost").fill("g(t) = t^3")
    field(main, "find").select_option("update")
    field(main, "method").select_option("newton")
    press(main, "Derive")
    link = copied(page, main, "Link")
    assert "?" not in link.partition("#")[0]
    page.reload()
    expect(main.locator(".result h1")).to_contain_text("Newton")
    expect(page.locator("[name=derivation]")).to_have_value("1 + 1 = 2 & more")
    page.go_back()
    expect(field(main, "cost")).to_have_value(COST)
    expect(main.locator(".result h1")).to_contain_text("Gradient")
    with page.context.new_page() as other:
        other.goto(link)
        expect(other.locator(".result h1")).to_contain_text("Newton")
        expect(other.locator("[name=cost]")).to_have_value("g(t) = t^3")


def test_examples_can_be_undone(page):
    main = job(page, "Derive")
    field(main, "cost").fill("my own")
    press(main, "Ridge")
    press(main, "Least squares")
    press(main, "Undo")
    expect(field(main, "cost")).to_have_value("my own")
    press(main, "Ridge")
    page.go_back()
    expect(field(main, "cost")).to_have_value("my own")


def test_an_answer_to_earlier_input_is_not_shown_as_current(page):
    main, held = job(page, "Derive"), []
    page.route("**/derive?*", lambda route: held.append(route))
    field(main, "cost").fill(COST)
    with page.expect_request("**/derive?*"):
        main.get_by_role("button", name="Derive").click()
    field(main, "cost").fill("f(x) = x^3")
    held[0].continue_()
    expect(main.locator(".result")).to_contain_text("every line checked")
    expect(main.locator(".stale")).to_be_visible()
    field(main, "cost").fill(COST)
    expect(main.locator(".stale")).to_be_hidden()


def test_a_bad_file_is_mended_by_a_click_or_on_disk(page, tmp_path):
    path, main = tmp_path / "points.csv", job(page, "Fit")
    path.write_text(TABLE + "4;oops\n5;18,75\n")
    field(main, "model").fill("y = a + b*x")
    field(main, "file").set_input_files(path)
    press(main, "Drop bad rows")
    expect(main.locator(".result")).to_contain_text("5 rows")
    expect(field(main, "drop_bad_rows")).to_be_checked()
    path.write_text(TABLE + "4;15,25\n5;18,75\n")
    os.utime(path, (1e9, 1e9))
    press(main, "Fit")
    with page.expect_file_chooser() as chooser:
        main.locator("section").get_by_role("button", name="Choose points.csv again").click()
    chooser.value.set_files(path)
    expect(main.locator(".result")).to_contain_text("6 rows")
    page.reload()
    expect(main.locator(".result")).to_contain_text("6 rows")


def test_typing_moves_no_button_and_a_fault_is_marked_in_a_long_input(page):
    main = job(page, "Derive")
    button, reading = main.get_by_role("button", name="Derive"), main.locator(".reading")
    place, opening = button.bounding_box(), "f(x) = " + "x^2 + " * 40
    field(main, "cost").fill("p = sigmoid(w^T x)\nq = 1 - p\nJ(w) = -y log(p) - (1 - y) log(q)")
    expect(reading).to_contain_text("inferred")
    assert button.bounding_box() == place
    field(main, "cost").fill(opening + "x ) + 1")
    expect(reading.locator("mark")).to_have_text(")")
    assert button.bounding_box() == place
    reading.get_by_role("button", name="Go to the place").click()
    assert field(main, "cost").evaluate("area => area.selectionStart") == len(opening) + 2


def test_each_find_has_its_own_options(page):
    main = job(page, "Derive")
    field(main, "cost").fill("f(x, y) = x^2 y^3")
    expect(main.get_by_label("By the entry")).to_be_hidden()
    field(main, "find").select_option("partial")
    main.get_by_label("By the entry").fill("y")
    press(main, "Derive")
    assert "3x^2y^2" in copied(page, main, "LaTeX").replace(" ", "")
