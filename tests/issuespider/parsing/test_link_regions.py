import pytest
import turbohtml

from issuespider.parsing.link_regions import RegionClassifier


def classify_anchors(markup):
    document = turbohtml.parse(markup)
    classifier = RegionClassifier(document.find_all("style"))
    return [classifier.classify_anchor(anchor)[:2] for anchor in document.find_all("a")]


@pytest.mark.parametrize(
    ("ancestors", "region"),
    [
        ("<p>", "content"),
        ("<footer><div><p>", "footer"),
        ("<nav>", "navigation"),
        ("<header>", "navigation"),
        ("<aside>", "sidebar"),
        ("<div role=ContentInfo>", "footer"),
        ("<div id=pageFooter>", "footer"),
        ("<div class='col sidebar-left'>", "sidebar"),
        ("<ul class=blogroll>", "sidebar"),
        ("<ul class=main-menu>", "navigation"),
        ("<footer><nav>", "footer"),
        ("<aside><ul class=menu>", "sidebar"),
        ("<aside><article><div class=entry-content>", "sidebar"),
        ("<main><aside>", "sidebar"),
        ("<main><div id=sidebar><article>", "sidebar"),
        ("<main><footer role=contentinfo>", "footer"),
        ("<footer></footer>", "content"),
        # Content inside elements that resemble another region
        ("<article><footer>", "content"),
        ("<article><header>", "content"),
        ("<blockquote><footer>", "content"),
        ("<div class=post-footer>", "content"),
        ("<body class='sidebar footer-fixed'>", "content"),
        ("<div class=has-sidebar>", "content"),
        ("<div class=content-sidebar-wrap>", "content"),
        ("<div class=theiaStickySidebar>", "content"),
        ("<div class='category-menu tag-footer'>", "content"),
        ("<div class=navy>", "content"),
        ("<div class=sticky-footer><main>", "content"),
        ("<div class=sidebar-right><article>", "content"),
        ("<div class=main-menu><div class=entry-content>", "content"),
        ("<div class='article-content sticky-sidebar'>", "content"),
        ("<header><main>", "content"),
        ("<main><article><div class=l-sidebar-fixed><div class=entry-content>", "content"),
        ("<main><div class=sidebar-right><div class=post-body>", "content"),
        ("<main><div class=page-sidebar-left><article>", "content"),
        (f"<div class=right-sidebar><p>{'An article. ' * 50}", "content"),
        (f"<div id=sidebar><p>{'About me. ' * 50}", "sidebar"),
        ("<main><div class=sidebar-widget><article><div class=entry-content>", "sidebar"),
    ],
)
def test_region(ancestors, region):
    assert classify_anchors(f"{ancestors}<a href=x>") == [(region, False)]


@pytest.mark.parametrize(
    ("style", "tag", "hidden"),
    [
        ("display:none", "div", True),
        ("color:red; DISPLAY : None !important;", "div", True),
        ("visibility:hidden", "div", True),
        ("position:absolute;left:-9999px", "div", True),
        ("text-indent:-9999em", "div", True),
        ("height:1px;overflow:hidden", "div", True),
        ("position:absolute;opacity:0", "div", True),
        ("opacity:0", "a", True),
        ("font-size:0", "a", True),
        ("font-size:0", "div", False),
        ("opacity:0", "div", False),
        ("opacity:0;transform:scale(.5)", "a", False),
        ("opacity:0.5", "a", False),
        ("margin-top:-120px", "div", False),
        ("overflow:hidden;line-height:0", "div", False),
        ("height:0", "div", False),
        ("height:0;overflow:hidden;padding-bottom:56%", "div", False),
        ("text-indent:-9999px;background:url(logo.png)", "a", False),
        ("backface-visibility:hidden", "div", False),
    ],
)
def test_inline_style(style, tag, hidden):
    children = "" if tag == "a" else "<p><a href=x>"
    assert classify_anchors(f"<{tag} href=x style='{style}'>{children}") == [("content", hidden)]


@pytest.mark.parametrize(
    ("ancestors", "hidden"),
    [
        ("<div hidden>", True),
        ("<dialog>", True),
        ("<dialog open>", False),
        ("<div aria-hidden=true>", False),
        ("<div hidden></div>", False),
        ("<body style='display:none'>", False),
        ("<div style='display:none'><main>", False),
        ("<div hidden id=S:0>", False),
        ("<style>.x, #y {display:none}</style><div class='w x'>", True),
        ("<style>div#y{position:absolute;top:-5000px}</style><div id=y>", True),
        ("<style>ul.x{display:none}</style><div class=x>", False),
        ("<style>.x{display:none}</style><div class=x style='display:block'>", False),
        ("<style>.x{display:none} li:hover .x{display:block}</style><div class=x>", False),
        ("<style>.w .x{display:none}</style><div class=x>", False),
        ("<style>/* .x{display:none} */</style><div class=x>", False),
        ("<style>@media print{.w{color:red} .x{display:none}}</style><div class=x>", False),
        ("<style media=print>.x{display:none}</style><div class=x>", False),
    ],
)
def test_hidden_by_attribute_or_style_sheet(ancestors, hidden):
    assert classify_anchors(f"{ancestors}<a href=x>") == [("content", hidden)]


def test_siblings_are_classified_independently():
    markup = "<div><a href=1 hidden></a><a href=2></a><nav><a href=3></a></nav><a href=4></a>"
    content = ("content", False)
    assert classify_anchors(markup) == [("content", True), content, ("navigation", False), content]
