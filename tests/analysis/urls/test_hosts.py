import pytest

from analysis.urls.hosts import format_site_name, get_domain_type, get_operator


@pytest.mark.parametrize(
    ("site", "name", "domain_type"),
    [
        ("a.org", "a.org", ".org"),
        ("a.co.uk:81", "a.co.uk:81", ".co.uk"),
        ("www.gov.uk", "www.gov.uk", ".gov.uk"),
        ("a.blogspot.com", "a.blogspot.com", ".com"),
        ("a.test", "a.test", ".test"),
        ("medium.com/@xn--a.b", "medium.com/@xn--a.b", ".com"),
        ("xn--bcher-kva.de:81", "bücher.de:81", ".de"),
        ("xn--e1afmkfd.xn--p1ai", "пример.рф", ".рф"),
        ("10.0.0.1:81", "10.0.0.1:81", "IP address"),
        ("[::1]:81", "[::1]:81", "IP address"),
    ],
)
def test_display_name_and_domain_type(site, name, domain_type):
    assert (format_site_name(site), get_domain_type(site)) == (name, domain_type)


@pytest.mark.parametrize(
    ("host", "operator"),
    [("a.blogspot.com", "blogspot.com"), ("x.a.co.uk", "a.co.uk"), ("10.0.0.1:81", "10.0.0.1:81")],
)
def test_operator_is_the_registered_domain(host, operator):
    assert get_operator(host) == operator
