"""Parts of the page that many tests look for."""


def cell(page, name, model):
    return page.locator(f'.cell[aria-label^="{name}, {model}"]')


def overflow(page, selector):
    return page.locator(selector).evaluate("node => node.scrollWidth - node.clientWidth")


def names(page):
    return page.locator("#heatmap tbody bdi")
