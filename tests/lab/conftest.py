import html
import re

import pytest

from semory.lab.server import application


@pytest.fixture(scope="session")
def client():
    return application().test_client()


@pytest.fixture
def view(client):
    """A page's view for some fields: `view("ask", query="in(?x, park)")`."""
    return lambda page, **fields: client.get(f"/{page}/view", query_string=fields)


@pytest.fixture
def upload(client):
    """Upload bytes to a page, and return the key that the form would then send."""

    def send(page, data, name="file", route="upload", **options):
        response = client.post(f"/{page}/{route}", data=data, query_string=options | {"name": name})
        assert response.status_code == 200, response.text
        return response.json["key"]

    return send


@pytest.fixture
def found():
    """Each match of a pattern in a response that succeeded, as the browser would read it."""

    def find(pattern, response):
        assert response.status_code == 200, response.text
        return list(map(_as_read, re.findall(pattern, response.text)))

    return find


@pytest.fixture
def message():
    """The message of a view that gave no results."""

    def of(response):
        assert response.status_code == 400
        return _as_read(re.search(r'(?s)<p id="message">(.*?)</p>', response.text)[1])

    return of


def _as_read(markup):
    return " ".join(html.unescape(re.sub(r"<.*?>", "", markup)).split())
