import pytest

from kbcrawler.content.decoding import decode_html


@pytest.mark.parametrize(
    ("text", "charset"),
    [("診療時間のご案内", "Shift_JIS"), ("Öffnungszeiten", "iso-8859-1"), ("营业时间", "gb2312")],
)
@pytest.mark.parametrize("is_converted", [False, True])
def test_a_page_saved_as_utf8_may_keep_its_old_declaration(text, charset, is_converted):
    html = f'<meta charset="{charset}"><p>{text}</p>'
    data = html.encode("utf-8" if is_converted else charset)
    assert decode_html(data) == decode_html(data, f"text/html; charset={charset}") == html
