"""The page that one preview serves, while the tests edit its prose and templates."""

import random
import re
import shutil

import pytest

from browser import set_screen
from conftest import ROOT, Report
from previews import FILLER, TYPST, banner_text, page_text, previewing


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return Report(tmp_path_factory.mktemp("served").resolve() / "my répört", None).make(FILLER, toml=TYPST)


@pytest.fixture(scope="module")
def _running(report):
    with previewing(report) as preview:
        preview.settle()
        yield preview


@pytest.fixture
def preview(_running, report, request):
    """With the prose and the templates as they were at first, but for a last sentence that names the test."""
    shutil.rmtree(report.root / "templates", ignore_errors=True)
    sentence = re.sub(r"[\W_]+", " ", request.node.name).strip()
    report.write("demo.md", FILLER + sentence)
    _running.shows(sentence)
    _running.until(lambda: sentence in report.read("report.html"))
    _running.settle()
    return _running


def test_the_server_gives_only_the_page_and_only_to_this_machine(preview, report):
    assert preview.listening() == [("127.0.0.1", preview.port)]
    assert all("Paragraph 79." in preview.get(path)[1] for path in ("/", "/report.html"))
    assert preview.pdf() == (report.out / "report.pdf").read_bytes()
    assert preview.get(host=f"localhost:{preview.port}")[0] == 200
    for host in ("example.org", f"example.org:{preview.port}", "localhost.example.org", "localhost:1@a.org", ""):
        assert [preview.get(path, host)[0] for path in ("/", "/status", "/report.pdf")] == [403] * 3
    for path in (
        "/demo.md",
        "/../report.toml",
        "/%2e%2e/demo.py",
        "/cache/",
        "/cache/v1/submissions",
        "/code.zip",
        "/files/../demo.md",
    ):
        assert preview.get(path)[0] == 404


def test_a_saved_sentence_appears_in_place(preview, report, browser):
    middle = "[...document.querySelectorAll('p')].find((p) => p.textContent === 'Paragraph 40.')"
    set_screen(browser, 1200)
    browser.get(preview.url)
    preview.until(lambda: "Paragraph 79." in page_text(browser))
    position = browser.execute_script(f"window.kept = true; {middle}.scrollIntoView(); return scrollY")
    assert position > 500

    report.edit("demo.md", "Paragraph 45.", "A new sentence, with $x^2$.")
    preview.until(lambda: "A new sentence" in page_text(browser))
    assert browser.execute_script("return [window.kept, scrollY]") == [True, position]

    report.edit("demo.md", "Paragraph 3.", "Above.\n\n" * 5)  # the reader's place stays, though the page grows
    preview.until(lambda: "Above." in page_text(browser))
    assert abs(browser.execute_script(f"return {middle}.getBoundingClientRect().top")) < 2

    report.edit("demo.md", "Paragraph 7.", "## A heading\n\nParagraph 7.\n\n## Another")
    preview.until(lambda: "Another" in page_text(browser))
    assert abs(browser.execute_script(f"return {middle}.getBoundingClientRect().top")) < 2
    report.edit("demo.md", "## A heading", "")
    preview.until(lambda: "A heading" not in page_text(browser))
    assert abs(browser.execute_script(f"return {middle}.getBoundingClientRect().top")) < 2

    report.edit("demo.md", "Paragraph 50.", "One word.")
    preview.until(lambda: "One word." in page_text(browser))
    assert browser.execute_script("return performance.getEntriesByType('resource').at(-1).encodedBodySize") < 500

    def body():
        html = browser.execute_script("return document.body.innerHTML")
        return re.sub(r'<!--.*?-->| data-below="\d+"|\n', "", html)

    patched = body()
    preview.until(lambda: "One word." in report.read("report.html"))
    browser.get((report.out / "report.html").as_uri())
    assert patched == body()
    assert "<script" not in report.read("report.html")


def test_on_a_long_page_the_paragraph_at_the_top_stays_there_when_it_is_edited(preview, report, browser):
    found = "[...document.querySelectorAll('p')].find((p) => p.textContent.includes('Tall.'))"
    two_frames = "requestAnimationFrame(() => requestAnimationFrame(() => setTimeout(arguments[0])))"
    text = "".join(f"## Heading {count}\n\n{FILLER}" for count in range(7))
    report.write("demo.md", text.replace("## Heading 4", "Tall." + " Word." * 200 + "\n\nNext.\n\n## Heading 4"))
    preview.shows("Tall.")
    set_screen(browser, 1100)
    browser.get(preview.url)
    browser.execute_async_script(two_frames)
    browser.execute_script(f"{found}.scrollIntoView(); scrollBy(0, -5)")
    edits = {"Tall.": "Edited. Tall.", "Next.": "## Below\n\nNext.", "Edited.": "## Above\n\nNear.\n\nEdited."}
    for (old, new), sign in zip(edits.items(), ("Edited", "Below", "Near"), strict=True):
        browser.execute_async_script(two_frames)
        report.edit("demo.md", old, new)
        preview.until(lambda sign=sign: sign in browser.execute_script("return document.body.textContent"))
        browser.execute_async_script(two_frames)
        assert abs(browser.execute_script(f"return {found}.getBoundingClientRect().top") - 5) < 2


def test_after_any_edits_the_patched_page_is_the_served_one(preview, report, browser):
    chance, paragraphs = random.Random(0), ["Twin.", "## Heading", "Twin.", "- Item", "## Heading", "Last."]
    new = ["Twin.", "Twin.", "Another.", "## Heading", "With $x_N$.", "A note.[^N]\n\n[^N]: Of é."]
    same = """
    const served = await (await fetch("/")).text();
    const body = new DOMParser().parseFromString(served.split("<script data-hwlab")[0], "text/html").body;
    return [document.body, body].map((each) => each.innerHTML.replaceAll("\\n", ""));
    """
    browser.get(preview.url)
    for count in range(12):
        taken = paragraphs.pop(chance.randrange(len(paragraphs)))
        for added in chance.choice([[taken], [taken, chance.choice(new)], [chance.choice(new)]]):
            paragraphs.insert(chance.randint(0, len(paragraphs)), added.replace("N", str(count)))
        report.write("demo.md", "\n\n".join([*paragraphs, f"Edit {count}."]))
        preview.until(lambda count=count: f"Edit {count}." in page_text(browser))
        patched, served = browser.execute_script(same)
        assert patched == served


@pytest.mark.parametrize("script", ["", "<script>document.title = 'Ran'</script>"], ids=["released", "scripted"])
def test_a_reports_own_template_is_followed_too(preview, report, browser, script):
    shutil.copytree(ROOT / "tests/released/1.0/report/templates/html", report.root / "templates/html")
    report.edit("templates/html/report.html", "</body>", f"<p>Own page.</p>{script}")
    report.write("templates/html/custom.css", "")
    preview.until(lambda: "Own page." in report.read("report.html"))
    preview.settle()
    browser.get(preview.url)
    preview.until(lambda: "Paragraph 79." in page_text(browser))
    browser.execute_script("scrollTo(0, 900)")
    report.edit("demo.md", "Paragraph 79.", "The end.")
    preview.until(lambda: "The end." in page_text(browser) and browser.execute_script("return scrollY") == 900)
    assert browser.title == ("Ran" if script else "Demo")
    report.edit("demo.md", "The end.", "{{ nothing }}")
    preview.until(lambda: "demo.md:159" in banner_text(browser))
