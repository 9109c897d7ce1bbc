"""What the words in a URL say about its page, in English, German and Russian."""

from kbcrawler.content.features import words

LOG_OUT = words("logout log-out log_out logoff log-off signout sign-out sign_out abmelden выход")
ACCOUNT = words(
    """login log-in log_in logon signin sign-in sign_in signup sign-up sign_up register my-account
    lost-password forgot-password reset-password anmelden einloggen registrieren mein-konto
    cart basket checkout warenkorb kasse korzina корзина vhod вход"""
)
# Folders of a site's software, and parameters that make a link do something.
MACHINERY = words(
    "cdn-cgi wp-login wp-admin wp-json xmlrpc add-to-cart add_to_wishlist remove_item replytocom"
)

DOCUMENTATION = words(
    """docs doc documentation help guide guides manual handbook tutorial tutorials reference api
    support kb knowledge-base hc howto topics ref commands hilfe anleitung handbuch"""
)
MANUALS = DOCUMENTATION - {"api", "support", "help", "hc"}
PREFERRED = DOCUMENTATION | words(
    """faq faqs about company team services service solutions products pricing prices price plans
    fees contact contacts ueber uber über unternehmen leistungen preise kontakt impressum
    uslugi услуги ceny tseny цены prays прайс tarify тарифы kontakty контакты kompanii компании
    o-nas о-нас voprosy вопросы pomosch помощь"""
)
BLOG = words(
    """blog blogs news post posts articles press insights stories aktuelles neuigkeiten presse
    novosti новости stati статьи блог"""
)
LISTING = words(
    """tag tags category categories archive archives author authors calendar search genindex
    kategorie schlagwort archiv kalender rubrika рубрика arhiv архив metka метка"""
)

DOCUMENTS = words("pdf txt md markdown")
ASSETS = words(
    """css js mjs map json xml rss atom wasm webmanifest woff woff2 ttf otf eot ico png jpg jpeg gif
    svg webp avif bmp tif tiff heic psd eps mp3 mp4 m4a m4v wav ogg flac webm mov avi mkv wmv flv
    zip tar gz tgz bz2 xz zst rar 7z jar war whl exe msi dmg pkg deb rpm apk iso bin
    doc docx xls xlsx ppt pptx odt ods odp rtf csv epub mobi ics vcf"""
)
NAMES_IN_DOCS = words("js json")
ASSET_FOLDERS = words("static assets js dist downloads")

# Codes that, as a first folder, name nothing but a language: /it/ and /hr/ may be departments.
LANGUAGE_FOLDERS = words(
    "ar bg cs da de el en es et fi fr he hu ja ko lt lv nl pl pt ro ru sk sl sv th tr vi zh"
)
