from analysis.modes.registry import INTERACTOR
from issuespider.spiders.network import NetworkSpider


class InteractorSpider(NetworkSpider):
    mode = INTERACTOR
    name = mode.name
