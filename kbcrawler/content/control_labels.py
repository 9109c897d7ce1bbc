"""How an interface speaks. Only for text whose markup has already shown it not to be content."""

import re

_MAILING = re.compile(
    r"\bnews|subscribe|inbox|spam|mailing|updates|sign.?(?:up|in)|\bjoin\b|\bstay\b|e-?mail"
    r"|first to|notif|password|log.?in|рассылк|подпи[сш]|новост|почт|abonn|anmeld|neuigkeit",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"(?:is|are|\*) required|\bfields?\b|\bvalid|captcha|password|submi(?:t|ssion)|wrong|error"
    r"|privacy|consent|\bagree|\bopt(?:ing|.?in|.?out)|by (?:click|send|sign|provid|continu)"
    r"|please (?:enter|select|check|review|enable|try|wait)|thanks? (?:you )?for|be published"
    r"|sign.?up|subscribe|newsletter|inbox|be the first"
    r"|^\W{0,3}(?:thank|oops|sorry|enter|select|i |vielen dank|danke|спасибо|введите|выберите)"
    r"|datenschutz|pflichtfeld|einverstanden|согла[сш]|персональн|ошибк|проверьте",
    re.IGNORECASE,
)
_CONTROL = re.compile(
    r"^\W{0,3}(?:select|choose|toggle|skip|sort|filter|search|show|hide|close|view|go|back|scroll"
    r"|follow|find|connect|join|stay|sign|log|subscribe|share|get|contact|call|send|enter|click"
    r"|download|install|change|switch|turn|increase|decrease|your|my|you.(?:ve|re)|you are"
    r"|folgen?|finden|suchen?|jetzt|zum|zur|мы в|следите|подпи\w+|поиск|выберите|перейти)\b"
    r"|\b(?:menu|navigation|links?|cart|basket|search|results?|loading|cookies?|browser|javascript"
    r"|newsletter|social|contents|pages?|language|theme|mode|toolbar|contrast|polic(?:y|ies)"
    r"|privacy|terms|us|меню|корзина|menü|warenkorb|impressum|datenschutz)\b"
    r"|\b(?:powered|built|made|created|designed|developed|hosted|generated|site|website|design)"
    r" (?:by|with|using|on)\b|erstellt mit|(?:разработка|создание) сайт|сделано на",
    re.IGNORECASE,
)
_CALL = re.compile(
    r"(?:book|get|order|buy|shop|view|see|learn|read|contact|request|schedule|start|try|sign|log"
    r"|subscribe|discover|explore|watch|click|[ei]nquire|apply|join|choose|select|add|find out"
    r"|talk|let.s|tell|send|register|reserve|donate|go|back"
    r"|jetzt|mehr|zum|zur|kontaktieren|заказать|купить|записаться|оставить|узнать|смотреть"
    r"|посмотреть|получить|связаться|перейти|выбрать)\b",
    re.IGNORECASE,
)
_TERMS = re.compile(r"\d|free|kostenlos|gratis|бесплатн", re.IGNORECASE)


def asks_to_subscribe(text: str) -> bool:
    return _MAILING.search(text) is not None


def instructs(text: str) -> bool:
    """Whether a line of a form says how to fill it in, or what came of sending it."""
    return _INSTRUCTION.search(text) is not None


def names_a_control(text: str) -> bool:
    """Such as "Follow us", "Select page" or "Powered by", in a header or footer."""
    return _CONTROL.search(text) is not None


def only_invites(label: str) -> bool:
    """A button's "Book now", as against "Get a free quote" or the name of a service."""
    return label.count(" ") < 5 and _CALL.match(label) is not None and not _TERMS.search(label)
