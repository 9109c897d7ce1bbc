"""FAQs as sites in several languages and site builders mark them up."""

import pytest

from tests.company.building import document, html

JA = {
    "予約は必要ですか。": "予約は不要です。直接お越しください。",
    "駐車場はありますか": "店の前に二台分あります。",
    "支払い方法について教えてください。": "現金とカードが使えます。",
}
ZH = {
    "需要预约吗？": "不需要，直接到店即可。",
    "有停车位吗": "门前有两个车位。",
    "如何付款？": "可以用现金或刷卡。",
}
FR = {
    "Faut-il réserver ?": "Non, venez quand vous voulez.",
    "Où se garer ?": "Il y a deux places devant la porte.",
    "Comment payer ?": "En espèces ou par carte.",
}
IT = {
    "Serve prenotare?": "No, venite quando volete.",
    "Dove si parcheggia?": "Ci sono due posti davanti alla porta.",
    "Come si paga?": "In contanti o con carta.",
}
# The language, the title of the section, its questions, and the markup of the list and of each.
LAYOUTS = {
    "badges in a list": (
        "ja", "よくあるご質問", JA, "<dl>{}</dl>",
        "<dt><span>Q</span>{q}</dt><dd><span>A</span>{a}</dd>",
    ),
    "badges on their own lines": (
        "ja", "よくある質問", JA, "{}",
        "<div><div><div>Q</div><p>{q}</p></div><div><div>A</div><p>{a}</p></div></div>",
    ),
    "numbered labels": ("ja", "Q&A", JA, "{}", "<p>Ｑ{n}．{q}</p><p>Ａ{n}．{a}</p>"),
    "headings with no marks": ("ja", "よくあるご質問", JA, "{}", "<h3>{q}</h3><p>{a}</p>"),
    "a table with badges": (
        "ja", "よくあるご質問", JA, "<table>{}</table>",
        "<tr><th>Q{n}</th><td>{q}</td></tr><tr><th>A{n}</th><td>{a}</td></tr>",
    ),
    "labels and breaks": ("zh", "常见问题", ZH, "{}", "<p>问：{q}<br>答：{a}</p>"),
    "numbers": ("zh", "常见问题", ZH, "{}", "<p>{n}、{q}</p><p>答：{a}</p>"),
    "in one paragraph": ("fr", "Questions fréquentes", FR, "{}", "<p><b>{q}</b> {a}</p>"),
    "in one item": ("it", "Domande frequenti", IT, "<ul>{}</ul>", "<li><b>{q}</b><br>{a}</li>"),
    "side by side": ("fr", "FAQ", FR, "<table>{}</table>", "<tr><td>{q}</td><td>{a}</td></tr>"),
    "short labels": ("it", "FAQ", IT, "{}", "<p>D: {q}</p><p>R: {a}</p>"),
    "checkboxes": (
        "it", "Da sapere", IT, "<div class=accordion>{}</div>",
        "<div><input type=checkbox id=c{n}><label for=c{n}>{q}</label><div><p>{a}</p></div></div>",
    ),
    "buttons under no title": (
        "fr", "Avant de venir", FR, "{}",
        "<div><button aria-expanded=false>{q}</button><div hidden><p>{a}</p></div></div>",
    ),
    "plain boxes": ("fr", "FAQ", FR, "{}", "<div><div class=t>{q}</div><div>{a}</div></div>"),
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_faqs_are_copied_word_for_word(tmp_path, layout):
    language, title, asked, outer, item = LAYOUTS[layout]
    items = "".join(item.format(q=q, a=a, n=n) for n, (q, a) in enumerate(asked.items(), 1))
    body = f"<main><h1>Kiri</h1><section><h2>{title}</h2>{outer.format(items)}</section></main>"
    assert document(tmp_path, {"/": html("Kiri", body, lang=language)}).pairs("faq") == asked
