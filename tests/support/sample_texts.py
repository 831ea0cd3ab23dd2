"""Synthetic texts. A language model wrote the sentences; pages are sampled from word lists."""

import random

SENTENCES = {
    "fa": "امروز با دوستانم به کوه رفتیم و هوا خیلی خوب بود",
    "ar": "ذهبت اليوم مع أصدقائي إلى الجبل وكان الطقس جميلا جدا",
    "ur": "آج میں اپنے دوستوں کے ساتھ پہاڑ پر گیا اور موسم بہت اچھا تھا",
    "de": "Heute bin ich mit meinen Freunden auf den Berg gestiegen",
    "en": "Today I walked up the mountain with my friends, and the weather was good",
    "ja": "今日は友達と山に登りました。天気がとても良かったです。",
}
BIRDS = "wing nest feather egg beak song flock heron finch migration 鸟类 羽毛"
TRAINS = "rail engine station signal track steam coach tunnel gauge freight 火车 铁路"
_COMMON_WORDS = "the a of and in is was with by many old new large small often near"


def generate_text(topic, index):
    rng = random.Random(f"{topic}{index}")
    words = rng.choices(topic.split(), k=8) + rng.choices(f"{BIRDS} {TRAINS}".split(), k=3)
    return " ".join(words + rng.choices(_COMMON_WORDS.split(), k=12))


def generate_html(topic, index, extra_html=""):
    return (
        f"<meta charset=utf-8><title>Notes</title><p>{generate_text(topic, index)}</p>{extra_html}"
    )


def write_training_directories(root, page_count=12):
    for name, topic in ("yes", BIRDS), ("no", TRAINS):
        (root / name).mkdir(parents=True)
        for index in range(page_count):
            (root / name / f"{index}.html").write_text(
                generate_html(topic, index), encoding="utf-8"
            )
    return root
