"""Characters that the packaged fonts lack: from the report's fonts, from the system's, or from none."""

import io
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from conftest import needs_tex, run_hwlab
from hwlab import system_fonts
from hwlab.fonts import Fonts
from hwlab.steps.store.picture import draw

CHINESE_FONT = Path("/usr/share/fonts/truetype/wqy/wqy-microhei.ttc")
NO_CHARACTER = "\U0003fffd"

pytestmark = pytest.mark.skipif(
    not (CHINESE_FONT.exists() and system_fonts.font_with("🎉") and shutil.which("pdftoppm")),
    reason="needs fonts-wqy-microhei, fonts-noto-color-emoji and Poppler",
)


@pytest.mark.parametrize("engine", ["html", "typst"])
def test_a_font_of_the_reports_own_prints_any_name(report, engine):
    report.write("mine.ttc", CHINESE_FONT.read_bytes())
    report.make("# 1 王\n*李* `刘` $\\text{陈}$", toml='fonts = ["mine.ttc"]').edit("report.toml", '"A"', '"张伟"')
    assert report.build("--engine", engine).err == ""
    assert set("张伟王李刘陈") <= set(report.text())


@pytest.mark.parametrize("engine", ["html", "typst"])
def test_the_system_s_fonts_print_the_rest_and_are_named(report, engine):
    run = report.make("# 1 河\n*강* `刘` $\\text{陈}$ ש ✅").build("--engine", engine)
    fonts = {system_fonts.font_with(char) for char in "河강刘陈ש✅"}
    assert [run.err.count(f"font {font.family} (") for font in fonts] == [1] * len(run.err.splitlines())
    assert set("河강刘陈ש") <= set(report.text())
    page = subprocess.check_output(["pdftoppm", "-png", "-singlefile", "-r", "60", report.out / "report.pdf"])
    red, green, blue = np.asarray(Image.open(io.BytesIO(page)).convert("RGB"), int).transpose(2, 0, 1)
    assert ((green > red + 30) & (green > blue + 30)).sum() > 20, "the emoji is green"
    assert report.read("report.html").count("@font-face") >= 5 + len(fonts)


def test_a_font_of_the_system_is_an_input(report, tmp_path):
    (folder := tmp_path / "fonts").mkdir()
    (tmp_path / "fonts.conf").write_text(f"<fontconfig><dir>{folder}</dir></fontconfig>")
    report.write("notes.qmd", "河 and 강\n\n강")

    def build():
        environment = {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}
        return run_hwlab("build", report.root / "notes.qmd", "--out", report.out, "--engine", "typst", env=environment)

    (note,) = build().stderr.splitlines()
    assert "notes.qmd:1: no font has '河'" in note and "apt install fonts-noto-cjk" in note
    assert "□ and □" in report.text()
    shutil.copy(CHINESE_FONT, folder)
    assert "WenQuanYi" in build().stderr
    assert "河" in report.text()
    assert "Up to date" in build().stdout
    (folder / CHINESE_FONT.name).unlink()
    assert "no font has '河'" in build().stderr


def test_in_strict_prose_a_character_without_a_font_is_a_fault(report):
    faults = report.make(f"Fine.\n\n{NO_CHARACTER}\n\n$\\text{{🎉}}$").faults()
    assert "demo.md:3: no font has" in faults and "install" in faults
    assert "demo.md:5: the emoji 🎉 cannot stand in a formula" in faults


def test_a_joiner_stays_only_where_one_font_can_honour_it():
    text = "👩\u200d🎨 🤷\u200d♂\ufe0f می\u200cروم a\u200db"
    assert Fonts({}).without_idle_steering(text) == "👩\u200d🎨 🤷♂ می\u200cروم ab"


def test_a_figure_borrows_a_font():
    def pixels(title):
        figure = Figure((1, 1), layout="constrained")
        figure.suptitle(title)
        return draw(figure, vectors=True).png

    assert pixels("河") != pixels("江")


@needs_tex
def test_latex_prints_boxes_for_a_notebook_s_characters(report):
    report.write("notes.qmd", "---\ntitle: Done ✅\n---\n河\n\n강")
    run = report.build("--out", report.out, "--engine", "latex", file="notes.qmd")
    assert run.err.count("pdfLaTeX cannot set") == 1
    assert r"\square" in report.read("latex/report.tex")
