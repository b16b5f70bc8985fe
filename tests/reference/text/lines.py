"""Generates varied lines of text."""

import random
import unicodedata
from pathlib import Path

ROOT = Path(__file__).parents[3]
PHRASES = [
    "Le cœur déçu, l'âme plutôt naïve: ÇA VA? Straße GRÖẞE İstanbul ılık Łódź Tiếng Việt",
    "ΟΔΟΣ οδός Ελληνικά Съешь ещё этих булок Їжак Հայերեն ქართული",
    "日本語のテキスト、ｶﾞｷﾞ ﾊﾟ 你好，世界。 繁體字 𠮷野家 한국어 문장 ㈱ ＡＢＣ１２３",
    "مَرْحَبًا بالعالم ٣٤٥ ﷺ שָׁלוֹם क्षत्रिय हिन्दी १२३ தமிழ் น้ำแข็ง བོད",
    "🙂 👍🏽 👨‍👩‍👧‍👦 🇫🇷🇯🇵 ❤️ 1️⃣ 🏳️‍🌈 🤖🧪🫠 ™ © →",
    "I'm he'll they've DON'T it’s 'tis do not 'd n't 's . , ! ? ## ##ing ▁ Ġ",
    "3.14159 1,000,000 0x1F 1e-5 ½ ² Ⅻ ① 2024-02-29 $9.99 €5 50% ﬁ ﬃ … — “so” 𝐀𝕓",
    "https://example.org/a?b=c&d=%20 me@example.org C:\\dir\\a.txt <b>x</b> <0x41> <| |> </",
]
WORDS = [phrase.split() for phrase in PHRASES]
ODD_SPACES = [
    *"\t\n\r\v\f\x00\x04\x1c\x7f\x85\xa0\xad\u1680\u180e\u2003\u2009\u200b\u200d\u2028\u202f",
    *"\u3000\ufeff\ufffd\ue000",
    *["", "  ", "   ", " \n", "\r\n", "\n\n  ", " " * 17],
]
# Latin, marks, Greek, Cyrillic, symbols, kana, ideographs, Hangul, wide forms and emoji.
BLOCKS = [
    *[(0x20, 0x24F), (0x300, 0x36F), (0x391, 0x45F), (0x2000, 0x2064), (0x2100, 0x22FF)],
    *[(0x3041, 0x30FF), (0x4E00, 0x9FA5), (0xAC00, 0xD7A3), (0xFF01, 0xFFEE), (0x1F300, 0x1F64F)],
]


def varied_lines(count: int, added_tokens: list[str]) -> list[str]:
    """Of prose, code, many scripts and odd spaces, and with added tokens, whole and cut."""
    draw = random.Random(0)
    files = [ROOT / "LICENSE", *sorted(ROOT.glob("include/tfdsl/formula/*.hpp"))]
    sources = [line for file in files for line in file.read_text("utf-8").splitlines()]

    def piece() -> str:
        kind = draw.random()
        if kind < 0.15:
            return draw.choice(sources)
        if kind < 0.30:
            return "".join(chr(draw.randint(*draw.choice(BLOCKS))) for _ in range(4))
        if kind < 0.35 and added_tokens:
            token = draw.choice(added_tokens)
            return draw.choice([token, token, token.upper(), token[:-1]])
        word: str = draw.choice(draw.choice(WORDS))
        if kind < 0.45:
            return unicodedata.normalize("NFD", word)
        return word * draw.randint(2, 40) if kind < 0.47 else word

    def gap() -> str:
        choices: list[str] = [" ", " ", "", draw.choice(ODD_SPACES)]
        return draw.choice(choices)

    return [
        "".join(gap() + piece() for _ in range(draw.randint(0, 14))) + gap() for _ in range(count)
    ]
