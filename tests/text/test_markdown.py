import pytest

from kbcrawler.text.markdown import (
    code_fences,
    fenced,
    parse_blocks,
    plain_text,
    without_link_targets,
)


@pytest.mark.parametrize(
    ("markdown", "fences"),
    [
        ("text\n```sh\nls\n```\ntext", [(1, 4)]),
        ("````\n```\nls\n```\n````", [(0, 5)]),
        ("```\n```sh\n~~~\n```", [(0, 4)]),
        ("- ```\n  ls\n  ```\n- two", [(0, 3)]),
        ("> ~~~\n> ls\n\ntext", [(0, 2)]),
        ("      ```\n      ls\n      ```", [(0, 3)]),
        ("a\rb\n```\nnever closed", [(1, 3)]),
        ("```inline``` code\ntext", []),
    ],
)
def test_code_fences(markdown, fences):
    assert code_fences(markdown) == [range(*fence) for fence in fences]


def test_nothing_in_the_code_closes_its_fence():
    block = fenced("```\n`````", "md")
    assert code_fences(f"{block}\ntext") == [range(4)]


def test_blocks():
    text = "Title\r\n=====\r\n\r\n    code\r\n\r\n<p>x</p>\r\n\r\n- a\r\n  - b\r\n- c"
    assert parse_blocks(text, html_blocks=True) == [
        ("heading", "# Title", 1),
        ("code", "```\ncode\n```", 0),
        ("html", "<p>x</p>\n", 0),
        ("list", "- a\n  - b\n- c", 0),
    ]


@pytest.mark.parametrize("target", ["/a", "/wiki/Tea_(drink)", "</a b>", '/a "Title"', r"/a\)", ""])
def test_every_form_of_link_target(target):
    markdown = f"See [tea]({target}) (hot)."
    assert without_link_targets(markdown) == "See [tea] (hot)."
    assert plain_text(markdown) == "See tea (hot)."


def test_plain_text():
    assert plain_text(r"**A** `*b*` \* 2 * 3 __init__ &amp;<br>c") == "A *b* * 2 * 3 __init__ & c"
