from analysis.modes.registry import SNOWBALL
from issuespider.spiders.network import NetworkSpider


class SnowballSpider(NetworkSpider):
    mode = SNOWBALL
    name = mode.name
