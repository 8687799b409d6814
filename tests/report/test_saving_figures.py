import base64
import io
import re
import warnings

import pytest
from PIL import Image

from semory import Notice, lesion_study
from semory.report.style import figure, write_figure


@pytest.mark.parametrize(("name", "notices"), [("a.png", 1), ("a.pdf", 1), ("a.svg", 0)])
def test_characters_that_the_font_lacks_get_one_notice(tmp_path, name, notices):
    with figure(3, 2) as drawn:
        drawn.suptitle("犬 猫 鳥")
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        write_figure(drawn, tmp_path / name)
    assert [each.category for each in given] == [Notice] * notices


def test_a_report_saves_its_figures_as_svg_and_png(tmp_path):
    lesion_study(sites="memory", networks=1, repeats=1, tasks="naming", out=tmp_path)
    links = re.findall(r'download="(.*?)" href=".*?,(.*?)"', (tmp_path / "report.html").read_text())
    files = {name: base64.b64decode(content) for name, content in links}
    assert files["naming.svg"].startswith(b"<svg")
    assert len(Image.open(io.BytesIO(files["naming.png"])).getcolors(10**6)) > 10
