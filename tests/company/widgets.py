"""Invented content in the nesting and class names of site builders' widgets."""

from tests.company.layouts import ASKED, PEOPLE, PRICES, SERVICES, each

AMOUNTS = {name: price.removeprefix("£") for name, price in PRICES.items()}


def nest(names, inside):
    """One div in another, for each name of "outer > inner"."""
    levels = names.split(" > ")
    return "".join(f"<div class='{name}'>" for name in levels) + inside + "</div>" * len(levels)


def elementor(kind, inside):
    widget = f"elementor-element elementor-element-a{{n}}f elementor-widget elementor-widget-{kind}"
    return nest(f"{widget} > elementor-widget-container", inside)


def heading(tag, text):
    title = f"<{tag} class='elementor-heading-title elementor-size-default'>{text}</{tag}>"
    return elementor("heading", title)


def wix(tag, text):
    return (
        "<div class='HcOXKn comp-k{n}x wixui-rich-text' data-testid='richTextElement'>"
        f"<{tag} class='font_8 wixui-rich-text__text'><span>{text}</span></{tag}></div>"
    )


def column(inside):
    return nest("elementor-column elementor-col-33 > elementor-widget-wrap", inside)


def zero(*texts):
    """Tilda's free canvas: each text is an element of its own, beside all the others."""
    return "".join(
        nest(f"t396__elem tn-elem tn-elem__5512{{n}}{k} > tn-atom", x) for k, x in enumerate(texts)
    )


# Each builder's section, around its title and its widgets.
SECTIONS = {
    "elementor": nest("elementor-section > elementor-container", heading("h2", "{title}"))
    + nest("elementor-section > elementor-container", "{body}"),
    "divi": nest(
        "et_pb_section",
        nest("et_pb_row > et_pb_column > et_pb_text > et_pb_text_inner", "<h2>{title}</h2>")
        + nest("et_pb_row", "{body}"),
    ),
    "wix": "<section class='wixui-section'><div><div>" + wix("h2", "{title}") + "{body}</section>",
    "webflow": "<section><div class='w-container'><h2>{title}</h2>"
    + nest("w-layout-grid", "{body}")
    + "</div></section>",
    "tilda": nest(
        "r t-rec > t490",
        nest(
            "t-section__container > t-col > t-section__topwrapper > t-section__title t-title",
            "{title}",
        )
        + nest("t-container", "{body}"),
    ),
    "zero": nest("r t-rec > t396 > t396__artboard", zero("{title}") + "{body}"),
    "squarespace": "<section class='page-section'>"
    + nest("list-section-title", "<p>{title}</p>")
    + "<ul class='user-items-list-item-container'>{body}</ul></section>",
    "fluid": "<section class='page-section'>"
    + nest("fe-block > sqs-block html-block > sqs-html-content", "<h2>{title}</h2>")
    + "{body}</section>",
    "shopify": nest(
        "shopify-section > page-width", "<h2 class='title'>{title}</h2><ul>{body}</ul>"
    ),
}
FLUID = "fe-block > sqs-block html-block > sqs-block-content > sqs-html-content"
LIST_ITEM = (
    "<li class='list-item'><div class='list-item-content'><h2 class='list-item-content__title'>"
    "{0}</h2><div class='list-item-content__description'>%s</div></div></li>"
)
REPEATED = (
    "<div role='listitem'><div class='wixui-repeater__item'><div><div>%s</div></div></div></div>"
)

SERVICE_WIDGETS = {
    "elementor icon box": column(
        elementor(
            "icon-box",
            "<h3 class='elementor-icon-box-title'><span>{0}</span></h3>"
            "<p class='elementor-icon-box-description'>{text}</p>",
        )
    ),
    "elementor headings of one level": column(
        heading("h2", "{0}") + elementor("text-editor", "<p>{text}</p>")
    ),
    "elementor flip box": column(
        elementor(
            "flip-box",
            nest("elementor-flip-box__front", "<h3>{0}</h3>")
            + nest("elementor-flip-box__back", "<h3>{0}</h3><div>{text}</div><a href='#'>More</a>"),
        )
    ),
    "elementor numbered cards": column(
        heading("h2", "0{n}") + heading("h4", "{0}") + elementor("text-editor", "{text}")
    ),
    "divi blurb": nest(
        "et_pb_column > et_pb_module et_pb_blurb > et_pb_blurb_content",
        "<span class='et-pb-icon'>{n}</span>"
        + nest("et_pb_blurb_container", "<h4><span>{0}</span></h4><div><p>{text}</p></div>"),
    ),
    "wix repeater": REPEATED % (wix("h2", "{0}") + wix("p", "{text}")),
    "wix paragraphs": REPEATED % (wix("p", "{0}") + wix("p", "{text}")),
    "webflow collection": "<div role='listitem' class='w-dyn-item'><a href='#' class='card'>"
    "<div class='text-block-4'>{0}</div><p>{text}</p><div class='link'>Learn more</div></a></div>",
    "tilda cards": nest(
        "t-card__col t-col t-item",
        nest("t-card__title t-name", "{0}") + nest("t-card__descr t-descr", "{text}"),
    ),
    "zero block": zero("{0}", "{text}"),
    "squarespace list": LIST_ITEM % "<p>{text}</p>",
    "fluid blocks": nest(FLUID, "<h4>{0}</h4>") + nest(FLUID, "<p>{text}</p>"),
    "shopify columns": "<li class='multicolumn-list__item'><div class='multicolumn-card__info'>"
    "<h3>{0}</h3><div class='rte'><p>{text}</p></div></div></li>",
}
TEAM_WIDGETS = {
    "elementor image box": column(
        elementor("image-box", "<h3>{0}</h3><p class='elementor-image-box-description'>{1}</p>")
    ),
    "elementor headings of one level": column(heading("h2", "{0}") + heading("h2", "{1}")),
    "elementor role above": column(heading("h6", "{1}") + heading("h3", "{0}")),
    "elementor icons between": column(
        heading("h4", "{0}")
        + elementor(
            "social-icons", "<a href='#'><span class='elementor-screen-only'>Twitter</span></a>"
        )
        + elementor("text-editor", "<p>{1}</p>")
    ),
    "divi person": nest(
        "et_pb_column > et_pb_team_member > et_pb_team_member_description",
        "<h4>{0}</h4><p class='et_pb_member_position'>{1}</p><ul class='et_pb_member_social_links'>"
        "<li><a href='#' class='et_pb_font_icon'><span>Facebook</span></a></li></ul>",
    ),
    "wix repeater": REPEATED % (wix("p", "{1}") + wix("h5", "{0}")),
    "wix paragraphs": REPEATED % (wix("p", "{0}") + wix("p", "{1}")),
    "webflow collection": nest(
        "w-dyn-item", nest("text-block", "{0}") + nest("text-block-2", "{1}")
    ),
    "tilda persons": nest(
        "t524__col > t524__wrappercenter",
        nest("t524__persname t-name", "{0}") + nest("t524__persdescr t-descr", "{1}"),
    ),
    "zero block": zero("{0}", "{1}"),
    "squarespace list": LIST_ITEM % "<p>{1}</p>",
    "fluid blocks": nest(FLUID, "<p><strong>{0}</strong><br><em>{1}</em></p>"),
}
FAQ_WIDGETS = {
    "elementor accordion": nest(
        "elementor-accordion-item",
        "<div class='elementor-tab-title' role='button' aria-expanded='false'>"
        "<a class='elementor-accordion-title' href=''>{0}</a></div>"
        "<div class='elementor-tab-content'><p>{1}</p></div>",
    ),
    "elementor nested accordion": "<details class='e-n-accordion-item'><summary><span>"
    "<div class='e-n-accordion-item-title-text'>{0}</div></span></summary>"
    + nest("e-con", elementor("text-editor", "<p>{1}</p>"))
    + "</details>",
    "elementor answers as headings": column(heading("h4", "{0}") + heading("p", "{1}")),
    "divi toggle": nest(
        "et_pb_toggle",
        "<h5 class='et_pb_toggle_title'>{0}</h5>" + nest("et_pb_toggle_content", "{1}"),
    ),
    "wix questions": "<div><div><button aria-expanded='false'><h3>{0}</h3></button></div>"
    "<div style='display:none'><div><p>{1}</p></div></div></div>",
    "webflow dropdown": nest(
        "accordion-item w-dropdown",
        nest("w-dropdown-toggle", "<div class='w-icon-dropdown-toggle'></div><div>{0}</div>")
        + "<nav class='w-dropdown-list'><p>{1}</p></nav>",
    ),
    "tilda accordion": nest(
        "t-col > t585__accordion > t585__wrapper",
        nest("t585__header", "<button><span class='t585__title t-name'>{0}</span></button>")
        + nest("t585__content > t585__textwrapper > t585__text t-descr", "{1}"),
    ),
    "zero block": zero("{0}", "{1}"),
    "fluid accordion": "<li class='accordion-item'><h4><button><span>{0}</span></button></h4>"
    + nest("accordion-item__dropdown > accordion-item__description", "<p>{1}</p>")
    + "</li>",
    "shopify rows": "<div class='accordion'><details><summary><h3>{0}</h3></summary>"
    "<div class='accordion__content rte'><p>{1}</p></div></details></div>",
}
UNSEEN = "<span class='visually-hidden'>%s</span>"
WOO = "<span class='amount'><bdi><span>£</span>%s</bdi></span>"
PRICE_WIDGETS = {
    "elementor price table": column(
        elementor(
            "price-table",
            nest("elementor-price-table__header", "<h3>{0}</h3><span>For any house</span>")
            + nest(
                "elementor-price-table__price",
                nest("elementor-price-table__original-price", "£99")
                + "<span class='elementor-price-table__currency'>£</span>"
                "<span class='elementor-price-table__integer-part'>{1}</span>",
            )
            + "<ul><li>A written report</li></ul>"
            + nest("elementor-price-table__footer", "<a class='elementor-button'>Book</a>")
            + nest("elementor-price-table__ribbon", "Popular"),
        )
    ),
    "elementor price list": "<li><a class='elementor-price-list-item' href='#'>"
    + nest(
        "elementor-price-list-text",
        "<div class='elementor-price-list-header'><span class='elementor-price-list-title'>{0}"
        "</span> <span class='elementor-price-list-separator'></span> "
        "<span class='elementor-price-list-price'>£{1}</span></div><p>{text}</p>",
    )
    + "</a></li>",
    "elementor headings of one level": column(heading("h2", "{0}") + heading("h2", "£{1}")),
    "elementor shop loop": "<li class='product'><a href='#'><span class='onsale'>Sale!</span>"
    f"<h2>{{0}}</h2><span class='price'><del>{WOO % 99}</del> <span class='screen-reader-text'>"
    f"Original price was: £99.</span><ins>{WOO % '{1}'}</ins></span></a>"
    "<a class='button' href='#'>Add to basket</a></li>",
    "divi table": nest(
        "et_pb_pricing_table",
        nest("et_pb_pricing_heading", "<h2>{0}</h2><span>For any house</span>")
        + nest("et_pb_pricing_content_top", "<span><span>£</span><span>{1}</span></span>")
        + "<ul><li>A report</li><li class='et_pb_not_available'>A drone flight</li></ul>"
        "<a class='et_pb_button' href='#'>Book</a>",
    ),
    "wix bookings": "<li><div><a href='#'><h2>{0}</h2></a><p>{text}</p><div><p>1 hr</p></div>"
    "<div><div class='sOR4tvX' data-hook='sr-only-details-price'>{1} British pounds</div>"
    "<div aria-hidden='true'>£{1}</div></div><a href='#'>Book Now</a></div></li>",
    "wix plans": "<li><div><h3>{0}</h3><div><span class='s1' data-hook='sr-only'>£{1}</span>"
    "<div aria-hidden='true'><span>£</span><p>{1}</p>"
    "</div></div><button>Select</button></div></li>",
    "wix store": "<li><div><a href='#'><button>Quick View</button></a><a href='#'><p>{0}</p>"
    "<div><span class='iI5avH' data-hook='st-product-item-price-before-discount'>Regular Price"
    "</span><span data-hook='product-item-price-before-discount'>£99</span>"
    "<span class='iI5avH'>Sale Price</span>"
    "<span data-hook='product-item-price-to-pay'>£{1}</span></div></a></div></li>",
    "webflow sign apart": nest(
        "card", "<h3>{0}</h3>" + nest("row", nest("sign", "£") + nest("sum", "{1}")) + "<a>Book</a>"
    ),
    "tilda store": nest(
        "js-product t-store__card",
        nest("t-store__card__title t-name", "{0}")
        + nest(
            "t-store__card__price-wrapper",
            nest("t-store__card__price t-name", nest("currency", "£") + nest("value", "{1}"))
            + nest("t-store__card__price_old", nest("currency", "£") + nest("value", "99")),
        ),
    ),
    "tilda price list": nest(
        "t812__pricelist-item",
        nest("t812__row", nest("t812__title t-name", "{0}") + nest("t812__price t-name", "£{1}")),
    ),
    "zero block": zero("{0}", "{text}", "£{1}"),
    "fluid menu": nest(
        "menu-item",
        "<span class='menu-item-price-top'><span>£</span>{1}</span>"
        + nest("menu-item-title", "{0}")
        + nest("menu-item-description", "{text}")
        + nest("menu-item-price-bottom", "<span>£</span>{1}"),
    ),
    "squarespace list": LIST_ITEM % "<p>£{1}</p><p>{text}</p>",
    "shopify sale": "<li><div class='card'><div class='card__inner'><h3><a href='#'>{0}</a></h3>"
    "<span class='badge'>Sale</span></div><h3 class='h5'><a href='#'>{0}</a></h3>"
    + nest(
        "price price--on-sale > price__container",
        nest("price__regular", UNSEEN % "Regular price" + "<span>£{1}</span>")
        + nest("price__sale", "<s>£99</s>" + UNSEEN % "Sale price" + "<span>£{1}</span>")
        + f"<small class='unit-price hidden'>{UNSEEN % 'Unit price'}<span>/</span></small>",
    )
    + "</div></li>",
}

# The title of the section or page, its widgets, and what fills them.
TOPICS = {
    "service": ("Services", SERVICE_WIDGETS, SERVICES),
    "person": ("Our Team", TEAM_WIDGETS, PEOPLE),
    "faq": ("FAQ", FAQ_WIDGETS, ASKED),
    "price": ("Prices", PRICE_WIDGETS, AMOUNTS),
}


def section(kind, widget):
    title, widgets, entries = TOPICS[kind]
    body = each(widgets[widget], entries)
    return SECTIONS[widget.split()[0]].format(title=title, body=body, n=0)
