"""The header's menu, used as a person uses it."""


def menu_item(page, name):
    """Opens the menu, and gives one of its links or buttons."""
    page.locator("#menu summary").click()
    items = page.locator("#menu")
    return items.get_by_role("link", name=name, exact=True).or_(items.get_by_role("button", name=name))
