from analysis.modes.registry import COLINK
from issuespider.spiders.network import NetworkSpider


class ColinkSpider(NetworkSpider):
    mode = COLINK
    name = mode.name
