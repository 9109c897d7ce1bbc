import subprocess
import sys

import pytest

from kbcrawler.text.language_detection import detect_language

SLOVAK = "Senzory namontujeme za jeden deň a vy si môžete údaje pozrieť hneď, ako budú pripravené."
CZECH = "Senzory namontujeme za jeden den a vy si můžete údaje prohlédnout, jakmile budou hotové."


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (SLOVAK, "", "sk"),
        (SLOVAK, "en", "sk"),
        (CZECH, "", "cs"),
        ("Mes sumontuosime jutiklius per dieną.", "", "lt"),
        ("WIR MONTIEREN DIE SENSOREN AN EINEM TAG", "en-US", "de"),
        ("Vi monterer sensorene på en dag, og du ser dataene med en gang.", "nb", "no"),
        ("Senzore postavljamo u jednom danu, a podatke vidite odmah.", "hr", "hr"),
        ("感測器一天即可安裝完畢，資料隨時可查。", "en", "zh"),
        ("株式会社山田製作所 会社概要", "ja", "ja"),
        ("Lorem ipsum dolor sit amet, consectetuer adipiscing elit, sed diam nonummy.", "es", "es"),
        ("Cafe Dodici 2019-05-22", "en", "en"),
        ("12 34 56 78 90\n\ud800", "x-default", None),
    ],
)
def test_language(text, declared, language):
    assert detect_language(text, declared) == language


def test_the_text_layer_loads_its_libraries_only_when_asked():
    """Each of the pool's processes pays for what is imported, and none may load a downloader."""
    code = (
        "import importlib, pkgutil, sys, kbcrawler.text as text\n"
        "for module in pkgutil.iter_modules(text.__path__, 'kbcrawler.text.'):\n"
        "    importlib.import_module(module.name)\n"
        "print(sorted({'babel', 'fasttext', 'markdown_it', 'tiktoken'} & set(sys.modules)))\n"
        "print(text.language_detection.detect_language('We fit the sensors in a day.'))\n"
        "print('fast_langdetect' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert run.stdout.split() == ["[]", "en", "False"]
