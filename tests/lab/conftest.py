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

    def send(page, data, name="file"):
        response = client.post(f"/{page}/upload", data=data, query_string={"name": name})
        assert response.status_code == 200, response.text
        return re.search(r'value="(\w+)"', response.text)[1]

    return send


@pytest.fixture
def found():
    """Each match of a pattern in a response that succeeded, as the browser would read it."""

    def find(pattern, response):
        assert response.status_code == 200, response.text
        return [html.unescape(each) for each in re.findall(pattern, response.text)]

    return find
