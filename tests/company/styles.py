"""Invented sites, each marked up in the manner of another kind of builder."""

from tests.company.building import html, json_ld


def _site(pages, name, **frame):
    return {
        path: html(f"{title} | {name}" if title else name, body, **frame)
        for path, (title, body) in pages.items()
    }


def _plan(name, price, *features, badge=""):
    items = "".join(f"<div class='fr-f'><p>{text}</p></div>" for text in features)
    return (
        f"<div class='fr-card'>{badge}<div><h3>{name}</h3><p>For teams of any size.</p></div>"
        f"<div class='fr-p'>{price}</div><div>{items}</div><a href='/signup'><p>Get started</p></a>"
        "</div>"
    )


SAAS = _site(
    {
        "/": (
            "",
            """<div id="main"><h1>Rotas that write themselves</h1>
            <p>Shiftwren is a scheduling tool for cafés, clinics and shops. It builds the week's
            rota from staff availability.</p>
            <section><p>Trusted by</p><div><img alt="Moss Bakery logo"><img alt="Northdock logo">
            <img alt="Pell Vets"></div></section>
            <section><h2>How it works</h2><div><div><div>01</div><h3>Import your staff</h3>
            <p>Upload a spreadsheet or connect your payroll system.</p></div>
            <div><div>02</div><h3>Set the rules</h3><p>Opening hours and skills decide who can work
            when.</p></div><div><div>03</div><h3>Publish</h3><p>Everyone gets their shifts by text
            message.</p></div></div></section>
            <section><h2>Industries we serve</h2><div><h3>Hospitality</h3><p>Split shifts and tips
            are handled for each venue.</p></div><div><h3>Healthcare</h3><p>Qualifications are
            checked for every shift.</p></div><div><h3>Retail</h3><p>Cover follows the footfall of
            each store.</p></div></section>
            <section><h2>What our customers say</h2><div><p>We saved $4,000 a month in overtime.</p>
            <h4>Petra Lindqvist</h4><p>Operations Manager, Moss Bakery</p></div></section>
            <section><h2>Plans</h2><div><h3>Grower</h3><p>$39/month</p><a href="/signup">Start now
            </a></div></section></div>""",
        ),
        "/features/rota": (
            "Rota builder",
            """<h1>Rota builder</h1><p>The rota builder is a planner that fills each shift from
            availability. It is ideal for managers of several sites.</p><h2>What's included</h2>
            <ul><li>Shift templates</li><li>Conflict warnings</li></ul>""",
        ),
        "/features/clock": (
            "Time clock",
            """<h1>Time clock</h1><p>Staff clock in from a tablet at the door.</p>
            <p>Common causes of lateness include:</p><ul><li>Traffic</li><li>Illness</li></ul>""",
        ),
        "/pricing": (
            "Pricing",
            "<h1>Simple pricing</h1><div>"
            + _plan("Seedling", "<h2>Free</h2>", "5 staff")
            + _plan(
                "Grower",
                "<s>$69</s><h2>$49</h2><p>per month</p>",
                "50 staff",
                "Payroll export",
                badge="<p>Most popular</p>",
            )
            + _plan("Orchard", "<span>$</span><span>129</span><span>/month</span>", "500 staff")
            + _plan("Enterprise", "<h2>Custom</h2>", "Single sign-on")
            + """</div><p>All prices exclude VAT.</p><h2>Questions &amp; answers</h2>
            <div class="fr-q"><div class="fr-a1"><p>Can I cancel at any time?</p></div>
            <div class="fr-a2"><p>Yes. Your plan ends with the month.</p></div></div>
            <div class="fr-q"><div class="fr-a1"><p>Is there a trial?</p></div>
            <div class="fr-a2"><p>Every plan has 14 days free.</p></div></div>
            <h2>Still have questions?</h2><p>Our team is glad to help with anything at all.</p>""",
        ),
        "/about": (
            "About",
            """<h1>About us</h1><p>Shiftwren was founded in 2019 and is headquartered in Leeds.</p>
            <p>Our first customer, Moss Bakery, was founded in 1962.</p><h2>Meet the team</h2>
            <div><div><p class="a">Co-founder &amp; CEO</p><h3>Ines Okafor</h3></div>
            <div><p class="a">Head of Engineering</p><h3>Tomas van der Berg</h3></div>
            <div><p class="a">Designer</p><h3>Jane Doe</h3></div></div>
            <h2>Our values</h2><h3>Plain Speaking</h3><p>We say what we mean.</p>""",
        ),
        "/blog/launch": (
            "Launch",
            "<h1>Launch</h1><p>Grower costs $29 a month. Write to old@firm.example.</p>",
        ),
    },
    "Shiftwren",
    header="""<nav><a href="/">Shiftwren</a><div><div><p>Product</p></div><div>
    <a href="/features/rota"><p>Rota builder</p><p>Plan a week in minutes</p></a>
    <a href="/features/clock"><p>Time clock</p><p>Track real hours</p></a></div></div>
    <a href="/pricing">Pricing</a><a href="/about">About</a></nav>""",
    footer="""<footer><a href="mailto:hello@firm.example">Email us</a>
    <a href="https://x.com/shiftwren?utm_source=site"><svg></svg></a>
    <a href="https://twitter.com/intent/tweet?text=hi">Share</a>
    <a href="https://www.instagram.com/framer"></a>
    <p>© 2026 Shiftwren Ltd. All rights reserved.</p></footer>""",
)

RESTAURANT = _site(
    {
        "/": (
            "",
            """<main><div class="sqs-block"><h1>Wood-fired cooking by the harbour</h1>
            <p>We are a family restaurant that cooks the day's catch over an oak fire.</p></div>
            <h2>Events</h2><p>Friday 12 June, 7pm - 10pm</p></main>""",
        ),
        "/menu": (
            "Menu",
            """<main><h1>Menu</h1><div class="menu-section"><div class="menu-section-title">Starters
            </div><div class="menu-items"><div class="menu-item">
            <span class="menu-item-price-top"><span class="currency-sign">$</span>14</span>
            <div class="menu-item-title">Grilled Sardines</div>
            <div class="menu-item-description">lemon, fennel, sourdough</div></div>
            <div class="menu-item">
            <span class="menu-item-price-top"><span class="currency-sign">$</span>11</span>
            <div class="menu-item-title">Charred Leeks</div>
            <div class="menu-item-description">romesco, hazelnuts</div></div></div></div>
            <h2>Desserts</h2><p>Burnt Cheesecake ..... $9</p><p>Plum Sorbet – $7.50</p></main>""",
        ),
        "/visit": (
            "Visit",
            """<main><h1>Visit</h1><h3>Location</h3>
            <p>48 Tallow Wharf Road<br>Portland, ME 04101</p>
            <h3>Hours</h3><p>Tue – Thu 5pm – 9pm<br>Fri – Sat 5pm – 10:30pm<br>Sun – Mon Closed</p>
            <p>Reservations: <a href="tel:+15559876543">(207) 555-0142</a><br>Fax: (207) 555-0143
            </p><p>table [at] firm [dot] example</p></main>""",
        ),
    },
    "Ember &amp; Gull",
    header='<header><a href="/menu">Menu</a> <a href="/visit">Visit</a></header>',
    footer="""<footer><p>123 Demo Street, New York, NY 12345</p><p>email@example.com</p>
    <a href="http://instagram.com/squarespace"></a><a href="https://instagram.com/emberandgull"></a>
    <p>Site by Pixel Barn, studio@pixelbarn.example</p></footer>""",
    head=json_ld({"@type": "Restaurant", "name": "Ember & Gull"}),
)

PRAXIS = _site(
    {
        "/": (
            "Startseite",
            """<div class="item-page"><h1>Herzlich willkommen</h1><p>Die Zahnarztpraxis Lindenhof
            ist eine Praxis für die ganze Familie in Kassel. Sie wurde 1998 gegründet.</p>
            <h3>Sprechzeiten</h3><table><tr><td>Mo – Do</td><td>8:00 – 18:00 Uhr</td></tr>
            <tr><td>Fr</td><td>8:00 – 13:00 Uhr</td></tr></table></div>""",
        ),
        "/leistungen.html": (
            "Leistungen",
            """<div class="item-page"><h1>Unsere Leistungen</h1><h2>Prophylaxe</h2><p>Regelmäßige
            Reinigung beugt Karies und Parodontitis vor.</p><h2>Implantate</h2><p>Ein Implantat
            ersetzt die Wurzel eines verlorenen Zahns.</p><ul><li>Beratung</li><li>Nachsorge</li>
            </ul><h2>Kinderzahnheilkunde</h2><p>Kinder werden in einem eigenen Raum behandelt.</p>
            <h2>Vereinbaren Sie einen Termin</h2></div>""",
        ),
        "/preise.html": (
            "Preise",
            """<div class="item-page"><h1>Preise</h1><table><tr><th>Leistung</th><th>Dauer</th>
            <th>Preis</th></tr><tr><td>Zahnreinigung</td><td>60 Min.</td><td>ab 89,00 €</td></tr>
            <tr><td>Bleaching</td><td>90 Min.</td><td><del>1.400 €</del> 1.250,- €</td></tr></table>
            </div>""",
        ),
        "/team.html": (
            "Unser Team",
            """<div class="item-page"><h1>Unser Team</h1><p><strong>Dr. med. dent. Frauke Tiedemann
            </strong><br>Zahnärztin und Inhaberin</p><p><strong>Jonas Hofmeister</strong><br>
            Zahnmedizinischer Fachangestellter</p><p><strong>Max Mustermann</strong><br>Zahnarzt</p>
            <h2>Moderne Ausstattung</h2><p>Digitales Röntgen</p></div>""",
        ),
        "/faq.html": (
            "Häufige Fragen",
            """<div class="item-page"><h1>Häufige Fragen</h1><dl><dt>Zahlt die Kasse?</dt><dd>Viele
            Kassen zahlen einen Zuschuss.</dd><dt>Parken an der Praxis</dt><dd>Im Hof sind vier
            Plätze.</dd><dt>Tut das weh?</dt><dd><p>Nein.</p><ul><li>Wir betäuben örtlich.</li></ul>
            </dd></dl></div>""",
        ),
        "/impressum.html": (
            "Impressum",
            """<div class="item-page"><h1>Impressum</h1><p>Zahnarztpraxis Lindenhof GmbH<br>
            Ulmenweg 12<br>34117 Kassel</p><p>Telefon: 0561 / 470 29 10<br>Telefax: 0561 / 470 29 19
            <br>E-Mail: praxis(at)firm.example</p><p>Steuernummer: 026 815 30417<br>
            USt-IdNr.: DE 811 907 980</p><h2>Zuständige Kammer</h2><p>Landeszahnärztekammer<br>
            Rhonestraße 4<br>60528 Frankfurt<br>Telefon: 069 427 275 0<br>box@kammer.example</p>
            </div>""",
        ),
        "/en/services.html": (
            "Services",
            """<h1>Our services</h1><h2>Prevention</h2><p>Regular cleaning is the way to prevent the
            decay of your teeth, and it is what we recommend to all of our patients.</p>
            <h2>Implants</h2><p>An implant replaces the root of a tooth that you have lost.</p>""",
        ),
    },
    "Zahnarztpraxis Lindenhof",
    lang="de",
    header="""<div id="top"><ul class="nav menu"><li><a href="/leistungen.html">Leistungen</a></li>
    <li><a href="/preise.html">Preise</a></li><li><a href="/team.html">Team</a></li>
    <li><a href="/faq.html">FAQ</a></li><li><a href="/en/services.html">English</a></li>
    </ul></div>""",
    footer='<div id="bottom"><a href="/impressum.html">Impressum</a></div>',
)
PRAXIS["/en/services.html"] = PRAXIS["/en/services.html"].replace('lang="de"', 'lang="en"')

CLINIC = _site(
    {
        "/": (
            "Главная",
            """<h1>Клиника «Берёзка»</h1><p>Клиника «Берёзка» — это медицинский центр для взрослых и
            детей в Твери. Клиника основана в 2009 году.</p><div class="h2">Как мы работаем</div>
            <div class="steps"><div class="step"><div class="step__title">Шаг 1. Запись</div>
            <div>Администратор подбирает удобное время приёма.</div></div><div class="step">
            <div class="step__title">Шаг 2. Приём</div><div>Врач проводит осмотр и назначает
            лечение.</div></div></div>""",
        ),
        "/uslugi/": (
            "Услуги",
            """<h1>Услуги</h1><div class="items"><div class="item"><div class="item__title">
            <a href="/uslugi/uzi/">УЗИ</a></div><div class="item__text">Исследование органов без
            облучения за один визит.</div></div><div class="item"><div class="item__title">
            <a href="/uslugi/terapiya/">Приём терапевта</a></div></div></div>""",
        ),
        "/uslugi/uzi/": (
            "УЗИ",
            """<h1>УЗИ</h1><h2>Стоимость</h2><div class="row">
            <div class="row__name">УЗИ сердца</div>
            <div class="row__price">2 400 ₽</div></div><div class="row"><div class="row__name">УЗИ
            почек</div><div class="row__price"><span class="price_old">1 900 ₽</span>
            <span>1 500 ₽</span></div></div>""",
        ),
        "/uslugi/terapiya/": (
            "Приём терапевта",
            "<h1>Приём терапевта</h1><p>Терапевт ставит диагноз и направляет к специалистам.</p>",
        ),
        "/vrachi/": (
            "Врачи",
            """<h1>Наши врачи</h1><div class="staff"><div class="post">Главный врач, кардиолог</div>
            <div class="name">Зорина Алла Петровна</div><div>Стаж: 21 год</div></div>
            <div class="staff"><div class="post">Терапевт</div>
            <div class="name">Ветров Глеб Ильич</div><div>Стаж: 8 лет</div></div>""",
        ),
        "/kontakty/": (
            "Контакты",
            """<h1>Контакты</h1><p>Адрес: 170100, г. Тверь, ул. Вольная, д. 7</p>
            <p>Режим работы: Пн-Пт с 8:00 до 20:00</p><p>ИНН 6950104417, ОГРН 1096952013870</p>
            <p>E-mail: berezka-tver@mail.ru</p><p><b>Контролирующие органы</b></p>
            <p>г. Тверь, ул. Советская, д. 23, тел. 8 (4822) 32-04-82</p>""",
        ),
    },
    "Клиника «Берёзка»",
    lang="ru",
    header="""<div class="header"><a href="tel:84822417730">8 (4822) 41-77-30</a>
    <ul class="top-menu">
    <li><a href="/uslugi/">Услуги</a></li><li><a href="/vrachi/">Врачи</a></li>
    <li><a href="/kontakty/">Контакты</a></li></ul></div>""",
    footer="""<div class="footer"><p>© 2009–2026 ООО «Берёзка»</p>
    <a href="https://vk.com/berezka_tver"></a><a href="https://vk.com/share.php?url=x"></a>
    </div>""",
)


def _product(name, was, price):
    return f"""<li class="grid__item"><div class="card"><h3>
    <a href="/products/{name[:4]}">{name}</a>
    </h3><div class="price"><span class="visually-hidden">Regular price</span>{was}
    <span class="price-item">{price}</span></div><button>Add to cart</button></div></li>"""


SHOP = _site(
    {
        "/": (
            "",
            "<main><p>Free shipping on orders over £40</p><h2>Bestsellers</h2><ul>"
            + _product("Assam Breakfast", "", "£8.50")
            + _product("Smoked Oolong", "<s>£14.00</s>", "£11.00")
            + "</ul></main>",
        ),
        "/collections/black-tea": ("Black Tea", "<main><h1>Black Tea</h1></main>"),
        "/collections/teaware": ("Teaware", "<main><h1>Teaware</h1></main>"),
        "/pages/about-us": (
            "About us",
            """<main><h1>About us</h1><p>Kettle Lane is the finest tea merchant in the north of
            England, buying from small gardens.</p></main>""",
        ),
        "/pages/faq": (
            "FAQ",
            """<main><h1>FAQ</h1><h2>Delivery</h2><details><summary><h3>Do you ship abroad?</h3>
            </summary><div>Yes, to the EU.</div></details><h2>Tea</h2><details><summary>
            <h3>How long does tea keep</h3></summary><div>About two years.</div></details>
            <details><summary><h3>Is it organic?</h3></summary><div>Most of it.</div></details>
            </main>""",
        ),
        "/pages/contact": (
            "Contact",
            """<main><h1>Contact</h1><p>Call us on 0113 496 0731. We reply to emails within one
            working day.</p><p>Kettle Lane Ltd, 9 Malt Yard, Leeds LS1 4DY</p>
            <p>Company number 08812345</p><form><label for="n">Name</label><input id="n">
            <label for="e">Email *</label><input id="e" type="email">
            <textarea placeholder="Comment"></textarea></form></main>""",
        ),
        "/policies/refund-policy": ("Refund policy", "<main><h1>Refund policy</h1>30 days.</main>"),
    },
    "Kettle Lane",
    header="""<header><nav><ul><li><details><summary>Shop</summary><ul>
    <li><a href="/collections/black-tea">Black Tea</a></li>
    <li><a href="/collections/teaware">Teaware</a></li></ul></details></li>
    <li><a href="/pages/about-us">About us</a></li><li><a href="/pages/faq">FAQ</a></li>
    <li><a href="/pages/contact">Contact</a></li></ul></nav></header>""",
    footer="<footer><small>© 2026, Kettle Lane</small> <small>Powered by Shopify</small></footer>",
)

MANUAL = _site(
    {
        "/": (
            "",
            """<main><h1>Quillbase</h1><p>Quillbase is an embedded database for notes and small
            documents.</p><a href="/services.html">Services</a> <a href="/team.html">Teams</a>
            </main>""",
        ),
        "/services.html": (
            "Services",
            """<main><h1>Services</h1><h2>Indexer</h2><p>The indexer runs in the background.</p>
            <h2>Compactor</h2><p>The compactor frees unused pages.</p></main>""",
        ),
        "/team.html": (
            "Teams",
            """<main><h1>Teams</h1><p>Alice Archer, Manager</p><p>Mail alice@firm.example or call
            +1 415 555 0117.</p><table><tr><th>Item</th><th>Price</th></tr><tr><td>Widget</td>
            <td>$5</td></tr></table></main>""",
        ),
        "/faq.html": (
            "FAQ",
            """<main><h1>FAQ</h1><ul><li><a href="#a">How do I open a file?</a></li></ul>
            <h2 id="a">How do I open a file?<a href="#a">¶</a></h2><p>Like this:</p>
            <pre>## open\nwith quill.open("a") as db:\n    db.read()\n```</pre></main>""",
        ),
    },
    "Quillbase 2.1 documentation",
    head='<meta name="generator" content="Sphinx 8">',
)
