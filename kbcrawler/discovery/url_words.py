"""The words, folders and file extensions by which a URL is ranked or left out."""

from kbcrawler.content.features import words
from kbcrawler.text.lexicon import ANY_LANGUAGE
from kbcrawler.text.normalize import strip_accents


def url_spellings(*lists: str) -> frozenset[str]:
    """Return the entries of word lists as URLs have them: "log in" as log-in, log_in and login."""
    entries = [entry.strip("*") for name in lists for entry in ANY_LANGUAGE.entries(name)]
    # "équipe" is /equipe, and "l'agence" is /l-agence.
    entries += [strip_accents(entry).replace("'", " ") for entry in entries]
    return frozenset(entry.replace(" ", joint) for entry in entries for joint in ("-", "_", ""))


LOG_OUT = url_spellings("log_out")
ACCOUNT = url_spellings("account_page")
# Folders of a site's software, and parameters that make a link do something.
MACHINERY = words(
    "cdn-cgi wp-login wp-admin wp-json xmlrpc add-to-cart add_to_wishlist remove_item replytocom"
)

DOCUMENTATION = url_spellings("docs")
MANUALS = url_spellings("docs.keywords")
_PREFERRED_TOPICS = ("docs", "faq", "about", "team", "services", "pricing", "contact", "imprint")
# A keyword counts as a part of a segment too, and a name only as the whole of one.
PREFERRED = url_spellings(*(f"{topic}.keywords" for topic in _PREFERRED_TOPICS))
PREFERRED_NAMES = url_spellings(*_PREFERRED_TOPICS)
BLOG = url_spellings("posts.keywords")
LISTING = url_spellings("archive", "calendar") | {"genindex"}

ASSETS = words(
    """css js mjs map json xml rss atom wasm webmanifest woff woff2 ttf otf eot ico png jpg jpeg gif
    svg webp avif bmp tif tiff heic psd eps mp3 mp4 m4a m4v wav ogg flac webm mov avi mkv wmv flv
    zip tar gz tgz bz2 xz zst rar 7z jar war whl exe msi dmg pkg deb rpm apk iso bin
    doc xls ppt rtf csv epub mobi ics vcf"""
)
NAMES_IN_DOCS = words("js json")
ASSET_FOLDERS = words("static assets js dist downloads")

# Codes that, as a first folder, name nothing but a language: /it/ and /hr/ may be departments.
LANGUAGE_FOLDERS = words(
    "ar bg cs da de el en es et fi fr he hu ja ko lt lv nl pl pt ro ru sk sl sv th tr vi zh"
)
