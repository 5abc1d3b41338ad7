"""Bots, and their runs."""

from hub.console.pages import form, shown
from hub.operations import bots

PAGES = [
    shown("/bots/<id>", "bot.html"),
    form("activate-bot", bots.activate),
    form("renew-bot-secret", bots.renew_secret, shows="shown_once.html"),
]
