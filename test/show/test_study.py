import base64

import lxml.html
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

from hrc_cell.errors import InputError
from hrc_cell.recording.report.study import Headline, Part, write_study

TEXT = '"><script id=own>&amp;'


def written(path, *arguments, **options):
    write_study(path / "report.html", *arguments, **options)
    return lxml.html.fromstring((path / "report.html").read_text())


def test_text_stays_text_everywhere(tmp_path):
    part = Part(TEXT, TEXT, [Figure(figsize=(1, 1))], ([TEXT], [[TEXT]]))
    page = written(tmp_path, TEXT, TEXT, [Headline(*[TEXT] * 4)], [part], warnings=[TEXT])
    assert page.xpath("//script") == []
    assert page.body.text_content().count(TEXT) == 12
    assert page.xpath("//nav/a/@href") == [f"#{page.xpath('//section/@id')[0]}"]


def test_numbers_long_texts_and_pictures_are_all_there(tmp_path):
    Image.new("RGB", (8, 8)).save(still := tmp_path / "a.png")
    rows = [["a", np.float64(1.23456e-9), np.int64(12000), np.True_], ["b", np.nan, None, False]]
    part = Part("Part", "word " * 400 + "\n\nend", [still], (["case", "x", "n", "ok"], rows))
    page = written(tmp_path, "", "", [Headline("Lost", 3, alarming=True)], [part])
    assert [len(p.text) for p in page.xpath("//figure/p")] == [1999, 3]
    none, minus = "\N{EN DASH}", "\N{MINUS SIGN}"
    assert page.xpath("//td[@class='number']/text()") == [f"1.23e{minus}09", "12,000", none, none]
    assert page.xpath("//td[not(@class)]/text()") == ["a", "yes", "b", "no"]
    assert page.xpath("//p[@class='alarm']/b/text()") == ["3"]
    assert base64.b64decode(page.xpath("//img/@src")[0].partition(",")[2]) == still.read_bytes()


def test_a_picture_that_is_none_is_refused(tmp_path):
    (tmp_path / "a.png").write_text("words")
    with pytest.raises(InputError, match="is a PNG"):
        written(tmp_path, "", "", [], [Part("", pictures=[tmp_path / "a.png"])])
