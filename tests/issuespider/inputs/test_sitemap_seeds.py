import gzip

import pytest

from analysis.errors import UserError
from issuespider.inputs.seeds import read_seeds

SITEMAP = b"""<?xml version="1.0" encoding="UTF-8"?>
<?xml-stylesheet type="text/xsl" href="http://a.org/style.xsl"?>
<!-- generator: http://plugin.org/ -->
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://images.org/1">
<url><loc> http://a.org/x?p=1&amp;q=2 </loc>
<image:image><image:loc>http://cdn.org/a.png</image:loc></image:image></url>
<url><loc><![CDATA[http://a.org/y?p=1&q=2]]></loc></url><url><loc>http://a.org/z?p&q</loc></url>
</urlset>"""


@pytest.mark.parametrize(
    ("name", "content"),
    [("sitemap.xml", SITEMAP), ("sitemap.xml.gz", gzip.compress(SITEMAP, mtime=0))],
    ids=["plain", "gzip"],
)
def test_sitemap_file_gives_exactly_its_pages(tmp_path, name, content):
    path = tmp_path / name
    path.write_bytes(content)
    seeds = read_seeds(str(path))
    assert seeds.urls == ("http://a.org/x?p=1&q=2", "http://a.org/y?p=1&q=2", "http://a.org/z?p&q")
    assert seeds.skipped_lines == []
    path.write_bytes(content[:-12])
    with pytest.raises(UserError, match=r"not well-formed XML|corrupt or truncated archive"):
        read_seeds(str(path))


@pytest.mark.parametrize(
    ("text", "expected_path"),
    [
        ("http://c.org/z&nbsp;and", "z"),
        ("see&nbsp;c.org/z&#160;and\nor&nbsp;c.org/z&#xA0;too", "z"),
        ("http://c.org/z&amp;nbsp;and", "z"),
        ("&lt;http://c.org/z&gt;", "z"),
        ("&ldquo;http://c.org/z&rdquo; or &quot;http://c.org/z&quot;", "z"),
        ("http://c.org/z&ndash;and", "z"),
        ("http:&#x2F;&#x2F;c.org&#47;caf&eacute;", "caf%C3%A9"),
        ("http://c.org/z?a=1&copy=2&amp;reg=3", "z?a=1&copy=2&reg=3"),
    ],
)
def test_html_entities_in_seed_text(text, expected_path):
    assert read_seeds(text).urls == (f"http://c.org/{expected_path}",)
