"""Old sites whose whole page is a table, with its columns as cells."""

from tests.company.building import document, html

TEXT = "<p>Fernhill builds and repairs timber stairs for homes all over the county.</p>"


def in_a_column(body):
    return html("Fernhill", f"<table><tr><td>{TEXT}{body}</td></tr></table>")


def test_a_title_in_a_column_heads_its_list(tmp_path):
    industries = ["Farming", "Retail", "Education", "Shipping"]
    items = "".join(f"<li>{name}</li>" for name in industries)
    page = in_a_column(f"<p><b>Industries Served</b></p><ul>{items}</ul>")
    assert document(tmp_path, {"/": page}).subjects("industry_served") == industries


def test_a_post_office_box_with_a_long_number_keeps_its_town(tmp_path):
    address = "<p><b>Mailing Address:</b><br>PO Box 48213<br>Millbrook, NC 27000-8213</p>"
    pages = {"/": in_a_column(""), "/contact": html("Contact", f"<h1>Contact</h1>{address}")}
    assert document(tmp_path, pages).values("address") == ["PO Box 48213, Millbrook, NC 27000-8213"]
