"""The workbench as `pop site` writes it, served from this machine to real browsers."""

import base64
import gzip
import json
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from shutil import which
from zipfile import ZipFile

import pytest

from pop import PopError, check, domains, load_plan
from pop.visualize.site.build import save_site

MARKUP = "<img/src=x/onerror=top.hacked=1>"
ENDLESS = (
    """(define (domain d) (:requirements :numeric-fluents) (:functions (x) (y))
       (:action a :effect (increase (x) 2)) (:action b :effect (increase (y) 2)))""",
    """(define (problem p) (:domain d) (:init (= (x) 0) (= (y) 1))
       (:goal (= (* (x) (x)) (* (y) (y)))))""",
)


def test_a_site_holds_pop_itself_and_replaces_only_a_site(run_pop, tmp_path):
    folder = tmp_path / "site"
    for _ in range(2):
        assert run_pop("site", folder, "sussman", "--title", "<b>&").exit_code == 0
    assert "<title>&lt;b&gt;&amp;</title>" in (folder / "index.html").read_text()
    assert dict(json.loads((folder / "workbench.json").read_text())["tasks"]).keys() == {"sussman"}
    assert {"pop/solve.py", "pop/visualize/site/desk.py"} <= {
        *ZipFile(folder / "pop.zip").namelist()
    }
    with pytest.raises(PopError, match="holds other files"):
        save_site(tmp_path, {})


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    if not which("npm"):
        pytest.skip("needs npm")
    folder = tmp_path_factory.mktemp("site")
    tasks = {name: domains.source(name) for name in ("sussman", "shopping", "kitchen")}
    save_site(folder, tasks | {"endless": ENDLESS}, offline=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(address):
    """A page that fails its test if it raises an error, or asks any other host for anything."""
    playwright = pytest.importorskip("playwright.sync_api")
    if not which("chromium"):
        pytest.skip("needs chromium")
    quiet = ["--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=which("chromium"), args=quiet)
        page, complaints = browser.new_page(viewport={"width": 1280, "height": 760}), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("console", lambda m: m.type == "error" and complaints.append(m.text))
        here = address, "data:", "blob:"
        page.context.on("request", lambda r: r.url.startswith(here) or complaints.append(r.url))
        page.goto(address)
        page.wait_for_selector("body[data-ready]")
        yield page
    assert complaints == []


def press(page, selector):
    page.click(selector)
    settle(page)


def settle(page):
    page.wait_for_selector("body[data-ready][aria-busy=false]")


def flaws(page):
    return page.locator("#flaws > ul > li > button").all_inner_texts()


def mend(page, flaw, repair):
    press(page, f'#picture [data-flaw*="{flaw}"] text')
    press(page, f'#repairs button:has-text("{repair}")')


def drag(page, step, flaw):
    for selector, then in (step, page.mouse.down), (f'[data-flaw*="{flaw}"] text', page.mouse.up):
        box = page.locator(f"#picture {selector}").first.bounding_box()
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        then()
    settle(page)


@pytest.mark.browser
def test_a_student_builds_checks_runs_keeps_and_shares_a_plan(page, tmp_path):
    mend(page, "Finish needs on(a, b)", "stack(a, b)")
    mend(page, "Finish needs on(b, c)", "stack(b, c)")
    drag(page, '.step[data-step="2"] text', "stack(b, c) needs clear(b)")
    assert "does not give" in page.inner_text("#status")
    drag(page, '.step[data-step="0"] text', "stack(b, c) needs clear(b)")
    threatened = flaws(page)
    assert threatened[0].startswith("threat: stack(a, b) undoes clear(b)")
    press(page, "#check")
    assert "Unresolved threat" in page.inner_text("#report")
    press(page, "#undo")
    assert flaws(page)[0].startswith("open condition")
    page.reload()
    settle(page)
    press(page, "#redo")
    assert sorted(flaws(page)) == sorted(threatened)
    press(page, "#hint")
    press(page, "#repairs .hinted")
    press(page, "#finish")
    assert flaws(page) == []
    with page.expect_download() as download:
        page.click("#save-plan")
    download.value.save_as(tmp_path / "plan.json")
    assert check(load_plan(tmp_path / "plan.json")).grade == "right"

    press(page, "#show-run")
    run = page.frame_locator("#run")
    for name in "unstack(c, a)", "stack(b, c)", "stack(a, b)":
        run.locator(f'#ready button:has-text("{name}")').click()
    assert "The goal holds" in run.locator("#progress").inner_text()

    press(page, "#show-plan")
    press(page, "#share")
    link = page.input_value("#link")
    press(page, "#clear")
    page.goto(link)
    page.wait_for_selector('#task option:checked:text("sussman (shared)")', state="attached")
    settle(page)
    assert flaws(page) == []
    page.select_option("#task", "sussman")
    settle(page)
    assert len(flaws(page)) == 2  # the link replaced no work


@pytest.mark.browser
def test_mistakes_show_in_the_editor_and_a_link_runs_no_code(page, address):
    def edit(old, new):
        page.evaluate(
            """([old, text]) => { const editor = ace.edit("problem");
               editor.setValue(editor.getValue().replace(old, text)); }""",
            [old, new],
        )

    press(page, "#show-model")
    edit("(clear b)", "(claer b)")
    page.wait_for_selector('#notes-list :text("problem, line 7")')
    page.wait_for_selector("#problem .ace_error")
    edit("(claer b)", "")
    page.wait_for_selector('#status:has-text("reads well")')
    press(page, "#diagnose")
    assert "add clear(b) to the initial state" in page.inner_text("#notes-list")

    domain = f"(define (domain d) (:predicates ({MARKUP})) (:action {MARKUP} :effect ({MARKUP})))"
    problem = f"(define (problem {MARKUP}) (:domain d) (:init) (:goal ({MARKUP})))"
    work = {"format": 1, "name": MARKUP, "domain": domain, "problem": problem, "plan": None}
    press(page, "#show-plan")
    page.goto(
        f"{address}#{base64.urlsafe_b64encode(gzip.compress(json.dumps(work).encode())).decode()}"
    )
    page.wait_for_selector('#flaws button:has-text("<img")')
    press(page, "#solve")
    press(page, "#show-search")
    page.frame_locator("#search").locator("body[data-ready]").wait_for()
    assert all(frame.locator("img").count() == 0 for frame in page.frames)
    assert page.evaluate("window.hacked") is None
    page.goto(f"{address}#cut-short")
    page.wait_for_selector('#status:has-text("holds no work")')


@pytest.mark.browser
def test_an_endless_search_leaves_the_page_usable_and_time_has_a_schedule(page):
    page.select_option("#task", "endless")
    settle(page)
    page.click("#solve")
    page.wait_for_selector('#status:has-text("nodes in")')
    page.click("#check")
    page.wait_for_selector('#report:has-text("Wrong")')
    press(page, "#stop")
    assert page.inner_text("#status") == "Stopped."
    page.select_option("#task", "kitchen")
    settle(page)
    press(page, "#solve")
    assert page.locator("#flaws tr").count() == 7


@pytest.mark.browser
def test_firefox_repairs_a_flaw(address, tmp_path):
    client = pytest.importorskip("websockets.sync.client")
    if not (firefox := which("firefox-esr") or which("firefox")):
        pytest.skip("needs Firefox")
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')  # stay local
    words = [firefox, "--headless", "--profile", tmp_path, "--remote-debugging-port", "0"]
    script = """(async () => {
      const find = async (selector) => {
        while (!document.querySelector(selector)) await new Promise((go) => setTimeout(go, 20));
        return document.querySelector(selector);
      };
      for (const each of ["#flaws button", "#repairs button"]) {
        (await find(`body[data-ready][aria-busy=false] ${each}`)).click();
      }
      return (await find('#picture .step[data-step="2"]')).textContent;
    })()"""
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            listening = next(line for line in process.stderr if "listening on ws://" in line)
            with client.connect(f"{listening.split()[-1]}/session", proxy=None) as socket:

                def call(method, **params):  # WebDriver BiDi
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    return json.loads(socket.recv(90))["result"]

                call("session.new", capabilities={})
                tab = call("browsingContext.create", type="tab")["context"]
                call("browsingContext.navigate", context=tab, url=address, wait="complete")
                done = call(
                    "script.evaluate", expression=script, target={"context": tab}, awaitPromise=True
                )
        finally:
            process.kill()
    assert "stack" in done["result"]["value"]
