from importlib.resources import files
from itertools import cycle

from tests.hub.console.browser import tour
from tests.upstreams import Upstream

MARKUP = "\"'><img src=x class=planted>{{7*7}}&amp;"

_FAULTS = """async (exclude) => {
  const lesser = axe._audit.rules.filter(({ impact }) => ["minor", "moderate"].includes(impact));
  const rules = Object.fromEntries(lesser.map(({ id }) => [id, { enabled: false }]));
  const { violations } = await axe.run({ exclude }, { rules, resultTypes: ["violations"] });
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}"""
_TOO_WIDE = "document.documentElement.scrollWidth > innerWidth"
_DESKTOP, _PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 800}


def with_axe(page):
    page.add_init_script((files("axe_playwright_python") / "axe.min.js").read_text("utf-8"))
    return page


def test_every_page_shows_markup_as_text_is_accessible_and_fits_a_phone(window, demo, tmp_path):
    """One walk serves all three, since loading the pages is what takes the time. The themes take turns."""
    with Upstream(tmp_path) as upstream:
        marked = tour.pages_with(MARKUP, demo, upstream)
    page = with_axe(window("admin"))
    rails = set()
    for address, theme in zip(dict.fromkeys([*tour.LISTS, *marked]), cycle(["light", "dark"])):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(_DESKTOP)
        assert page.goto(f"/console/{address}").ok == (address != "nowhere"), address
        assert page.locator(".planted").count() == 0, address
        assert address not in marked or MARKUP[1:] in page.locator("#main").text_content(), address
        # The rail is a large part of axe's work, and between pages it differs only in which link is current.
        rail = theme, page.evaluate("document.querySelectorAll('#rail [aria-current]').length")
        assert page.evaluate(_FAULTS, ["#rail"] if rail in rails else []) == [], address
        rails.add(rail)
        page.set_viewport_size(_PHONE)
        assert not page.evaluate(_TOO_WIDE), address


def test_the_sign_in_form_is_accessible(window):
    page = with_axe(window(None))
    page.reload()
    assert page.evaluate(_FAULTS, []) == []
    page.evaluate("document.querySelector('.brand img').removeAttribute('alt')")
    assert any(fault.startswith("image-alt") for fault in page.evaluate(_FAULTS, []))
