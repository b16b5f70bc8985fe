"""tfdsl::text against the tokenizers package: published files, and each component by itself."""

import itertools
import json
import os
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

from huggingface_hub import hf_hub_download
from lines import ROOT, varied_lines
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

PROGRAM = Path(os.environ["BUILD"]) / "tests" / "beside_tokenizers"
PUBLISHED = [
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2",
    "sentence-transformers/all-MiniLM-L6-v2",
    "openai/whisper-tiny",
    "google-t5/t5-small",
]
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
BYTE_TOKENS = [f"<0x{byte:02X}>" for byte in range(256)]


def published(name):
    return Path(hf_hub_download(name, "tokenizer.json")).read_text("utf-8")


def ours(file, requests):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tokenizer.json").write_text(file, "utf-8")
        lines = "".join(json.dumps(request) + "\n" for request in requests)
        output = subprocess.check_output([PROGRAM, folder], input=lines.encode())
    return [json.loads(line) for line in output.splitlines()]


def theirs(file, allow_special=True):
    content = json.loads(file)
    if not allow_special and isinstance(content["model"]["vocab"], list):
        # Their Unigram would still find "</s>" among its own tokens, so those are renamed.
        special = {token["content"] for token in content["added_tokens"] if token["special"]}
        for entry in content["model"]["vocab"]:
            if entry[0] in special:
                entry[0] = "\U0010ffff" + entry[0]
        for token in content["added_tokens"]:
            token["content"] = "\U0010ffff" * token["special"] + token["content"]
    tokenizer = Tokenizer.from_str(json.dumps(content))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = not allow_special
    return tokenizer


def lines_for(file, count):
    return varied_lines(count, [token["content"] for token in json.loads(file)["added_tokens"]])


class Beside(unittest.TestCase):
    def check_decoded(self, reference, got):
        self.assertEqual(got["text"], reference.decode(got["ids"]))
        self.assertEqual("".join(got["parts"]), got["text"])
        self.assertEqual(got["with_special"], reference.decode(got["ids"], False))

    def check_lines(self, file, lines):
        """Returns the number of tokens."""
        reference, count = theirs(file), 0
        for allow in (False, True):
            answers = ours(file, [{"text": line, "allow_special": allow} for line in lines])
            wanted = theirs(file, allow).encode_batch(lines)
            for line, got, want in zip(lines, answers, wanted, strict=True):
                self.assertEqual(got["ids"], want.ids, f"{line[:300]!a}, allow_special={allow}")
                self.check_decoded(reference, got)
            count = sum(map(len, wanted))
        return count

    def check_random_ids(self, file):
        reference, draw = theirs(file), random.Random(0)
        sizes = [min(300, reference.get_vocab_size()), reference.get_vocab_size()]
        rows = [[draw.randrange(draw.choice(sizes)) for _ in range(n % 9)] for n in range(3000)]
        for got in ours(file, [{"ids": row} for row in rows]):
            self.check_decoded(reference, got)

    def check_batches(self, file):
        lines, reference = lines_for(file, 60), theirs(file)
        sides = ["left", "right"]
        requests, wanted = [], []
        for is_pair, adds, length, cut, pad in itertools.product(
            [False, True], [False, True], [9, 40, 999], sides, sides
        ):
            requests.append({"firsts": lines[:30]} | ({"seconds": lines[30:]} if is_pair else {}))
            requests[-1] |= {"allow_special": True, "add_special_tokens": adds}
            requests[-1] |= {"max_length": length, "truncation_side": cut, "padding_side": pad}
            requests[-1] |= {"pad_to_multiple_of": 4}
            reference.enable_truncation(length, direction=cut)
            reference.enable_padding(direction=pad, pad_to_multiple_of=4)
            inputs = list(zip(lines[:30], lines[30:], strict=True)) if is_pair else lines[:30]
            wanted.append(reference.encode_batch(inputs, add_special_tokens=adds))
        for got, rows in zip(ours(file, requests), wanted, strict=True):
            for name, values in got.items():
                self.assertEqual(values, [value for row in rows for value in getattr(row, name)])


class Published(Beside):
    def each(self, check):
        for name in PUBLISHED:
            with self.subTest(name):
                check(name, published(name))

    def test_ten_thousand_lines_give_the_same_ids_and_text(self):
        def check(name, file):
            count = self.check_lines(file, lines_for(file, 10_000))
            print(f"\n  {name}: the same {count} tokens", end=" ", flush=True)

        self.each(check)

    def test_very_long_words_give_the_same_ids(self):
        letters = "".join(filter(str.isascii, filter(str.isalpha, "".join(varied_lines(999, [])))))
        lines = [letters, "a" * 50_001, " " * 50_001, "字" * 20_001, "e" + "\u0301\u0323" * 5000]
        self.each(lambda _, file: self.check_lines(file, lines))

    def test_any_ids_decode_the_same(self):
        self.each(lambda _, file: self.check_random_ids(file))

    def test_batches_and_pairs_are_cut_and_padded_the_same(self):
        self.each(lambda _, file: self.check_batches(file))


def trained(model, trainer, **components):
    """One that is trained on words, and then given these components."""
    tokenizer = Tokenizer(model)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.train_from_iterator(varied_lines(300, []), trainer)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([])
    for name, component in components.items():
        setattr(tokenizer, name, component)
    return tokenizer


def with_byte_tokens(tokenizer):
    content = json.loads(tokenizer.to_str())
    vocabulary = content["model"]["vocab"]
    if isinstance(vocabulary, list):
        vocabulary += [[token, -20.0] for token in BYTE_TOKENS]
    else:
        for token in BYTE_TOKENS:
            vocabulary.setdefault(token, len(vocabulary))
    content["model"]["byte_fallback"] = True
    return json.dumps(content)


def revealing(**components):
    """GPT-2's, whose ids show any change in the text or in its cuts."""
    tokenizer = Tokenizer.from_str(published("openai-community/gpt2"))
    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
    cut = components.pop("pre_tokenizer", pre_tokenizers.Sequence([]))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([cut, to_bytes])
    for name, component in components.items():
        setattr(tokenizer, name, component)
    return tokenizer


class Components(Beside):
    def check(self, file):
        self.check_lines(file, lines_for(file, 500))

    def test_the_samples_of_the_unit_tests(self):
        for path in (ROOT / "tests/unit/text/files").iterdir():
            with self.subTest(path.name):
                self.check(path.read_text("utf-8"))

    def test_normalizers(self):
        n = normalizers
        for normalizer in [
            *[n.NFC(), n.NFD(), n.NFKC(), n.NFKD(), n.Lowercase(), n.Prepend("▁")],
            *[n.Strip(), n.Strip(left=False), n.Sequence([n.NFKD(), n.StripAccents()])],
            *[
                n.Replace("e", ""),
                n.Replace(Regex(" {2,}"), " "),
                n.Replace(Regex(r"^\s|\d$"), "_"),
            ],
            *[n.BertNormalizer(lowercase=False), n.BertNormalizer(False, False, False)],
        ]:
            with self.subTest(str(normalizer)):
                self.check(revealing(normalizer=normalizer).to_str())

    def test_pre_tokenizers(self):
        p = pre_tokenizers
        behaviors = [
            "removed",
            "isolated",
            "merged_with_previous",
            "merged_with_next",
            "contiguous",
        ]
        for cut in [
            *[p.Whitespace(), p.WhitespaceSplit(), p.BertPreTokenizer(), p.CharDelimiterSplit("e")],
            *[p.Digits(), p.Punctuation("contiguous"), p.Split(Regex(LLAMA3_WORDS), "isolated")],
            *[p.Metaspace(prepend_scheme=scheme) for scheme in ("always", "first", "never")],
            *[p.Metaspace("e", split=False), p.Split(Regex("[a-e]*"), "merged_with_next")],
            *[p.Split(Regex("[ e]"), how, invert) for how in behaviors for invert in (False, True)],
        ]:
            with self.subTest(str(cut)):
                self.check(revealing(pre_tokenizer=cut).to_str())

    def test_added_tokens_with_each_option(self):
        tokenizer = revealing(normalizer=normalizers.Lowercase())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        names = ["single_word", "lstrip", "rstrip", "normalized", "special"]
        for number, flags in enumerate(itertools.product([False, True], repeat=5)):
            options = dict(zip(names, flags, strict=True))
            tokenizer.add_tokens([AddedToken(f"tök{number}", **options)])
        self.check_lines(tokenizer.to_str(), lines_for(tokenizer.to_str(), 5000))

    def test_post_processors(self):
        ends = [("Ġthe", 262), ("<|endoftext|>", 50256)]
        template = processors.TemplateProcessing("$A:1 Ġthe:2", "$B:3 Ġthe $A", ends)
        for processor in [
            processors.BertProcessing(*ends),
            processors.RobertaProcessing(*ends),
            processors.Sequence([processors.ByteLevel(), template]),
        ]:
            with self.subTest(str(processor)):
                self.check_batches(revealing(post_processor=processor).to_str())

    def test_unknown_characters_and_byte_fallback(self):
        d = decoders
        llama = d.Sequence([d.Replace("▁", " "), d.ByteFallback(), d.Fuse(), d.Strip(" ", 1)])
        settings = {"special_tokens": ["<unk>"], "show_progress": False}
        bpe = trainers.BpeTrainer(vocab_size=600, limit_alphabet=200, **settings)
        unigram = trainers.UnigramTrainer(vocab_size=3000, unk_token="<unk>", **settings)
        for model, trainer in [
            (models.BPE(unk_token="<unk>"), bpe),
            (models.BPE(unk_token="<unk>", fuse_unk=True), bpe),
            (models.Unigram(), unigram),
        ]:
            tokenizer = trained(model, trainer, normalizer=normalizers.Replace(" ", "▁"))
            with self.subTest(str(model)):
                self.check(tokenizer.to_str())
                tokenizer.decoder = llama
                self.check(with_byte_tokens(tokenizer))
                self.check_random_ids(with_byte_tokens(tokenizer))

    def test_merges_in_any_order_and_whole_words(self):
        content = json.loads(published("openai-community/gpt2"))
        random.Random(0).shuffle(content["model"]["merges"])
        for content["model"]["ignore_merges"] in (False, True):
            lines = varied_lines(500, [])
            long_word = "".join(filter(str.isalpha, "".join(lines)))
            self.check_lines(json.dumps(content), [*lines, long_word])
