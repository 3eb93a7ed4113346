import io
import re
from base64 import b64decode
from html import unescape

import pytest
from PIL import Image

from surveys.questionnaire import questionnaire_html
from tests.support.every_kind import ROWS, WITH_CODE, WITH_TABLE, chat, make_every_kind
from tests.support.raters import Rater
from tests.support.studies import WRONG


@pytest.fixture
def make(make_study, tmp_path):
    return lambda **keys: make_every_kind(
        make_study, tmp_path, **{"questions": [WRONG], "demographics": [], "scales": []} | keys
    )


def image_on(rater):
    """Its address, and the number in its description."""
    address, number = re.search(r'<img class="picture" src="(.+?)" alt="[^"]*?(\d)"', rater.page.html).groups()
    return address, int(number)


def red_in(content):
    return Image.open(io.BytesIO(content)).getpixel((0, 0))[0]


def test_each_page_has_its_own_image_under_an_address_that_names_no_file(make):
    columns = {"picture": "secret-6.png", "picture_alt": "Gold 6", "reply_alpha": WITH_CODE, "reply_omega": WITH_TABLE}
    gold = {"key": "known", "type": "gold", "text": chat("Hello."), "columns": columns, "expect": {"wrong": [1]}}
    rater, pages = Rater(make(checks=[gold])).go_on(), 0

    while rater.page.has_form:
        address, number = image_on(rater)
        response = rater.client.get(address)
        assert (address, red_in(response.content)) == (f"{rater.url}image/", 40 * number)
        assert "private" in response["Cache-Control"]
        assert "secret" not in rater.page.html
        rater.go_on()
        pages += 1

    assert pages == 3


def test_an_image_is_served_only_while_its_page_can_be_seen(make):
    rater = Rater(make()).go_on()
    first, _ = image_on(rater)

    def status(address):
        return rater.client.get(address).status_code

    assert [status(first.replace("/1/", f"/{number}/")) for number in (0, 1, 2, 99)] == [404, 200, 404, 404]
    assert status(first.replace(rater.participant.token, "0" * 32)) == 404
    second, _ = image_on(rater.skip())
    rater.go_on()
    assert (status(first), status(second)) == (404, 200)
    rater.withdraw()
    assert status(second) == 404


def test_the_printed_questionnaire_holds_its_images_and_says_what_applies_when(make_study, tmp_path):
    html = questionnaire_html(make_every_kind(make_study, tmp_path))

    images = re.findall(r'src="data:image/jpeg;base64,(.+?)"', html)
    assert len(images) == len(ROWS)
    assert red_in(b64decode(images[-1])) == pytest.approx(240, abs=3)
    for words in ("one level of tone", "Answer this only if you chose “employed”", "Memory 2", "It is fair to …"):
        assert words in unescape(html)


def test_a_preview_shows_a_member_the_image_and_loads_the_script(make_study, tmp_path, admin_client):
    visitor = Rater(make_every_kind(make_study, tmp_path), client=admin_client)
    visitor.url = "/console/studies/every-kind/preview/?seed=any&page=1"

    address, number = image_on(visitor.reload())

    assert red_in(admin_client.get(address).content) == 40 * number
    assert all(part in visitor.page.html for part in ("rater.js", "items.css", "data-rule", "data-slider"))
