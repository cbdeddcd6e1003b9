"""Made-up papers whose citances repeat some words of one sentence, and small BERTs with random weights."""

import json
import random
from dataclasses import asdict

from scibrief import Citance, Paper, Sentence

WORDS = """apple basket candle dragon engine forest garden hammer island jacket kettle ladder meadow needle
    orchard pencil quarry river saddle table umbrella valley window yellow zebra anchor bridge castle desert
    eagle feather glacier harbor insect jungle kitten lantern mirror napkin ocean pepper rabbit spider tunnel
    village walnut barrel copper dolphin elbow falcon goat helmet ivory lemon marble oyster piano ribbon
    silver""".split()  # noqa: SIM905
SECTIONS = ("Abstract", "Introduction", "Results")


def paper(number, sentences=18, citances=6):
    """What is cited from the last section is a Result, and everything else a Method."""
    chance = random.Random(number)
    words = [chance.sample(WORDS, 6) for _ in range(sentences)]
    sections = [SECTIONS[3 * place // sentences] for place in range(sentences)]
    return Paper(
        id=f"paper-{number}",
        sentences=tuple(
            Sentence(id=100 + place, text=f"The {' '.join(own)}.", section=sections[place])
            for place, own in enumerate(words)
        ),
        citances=tuple(
            Citance(
                id=str(n),
                text=f"Smith (2001) has {' '.join(chance.sample(words[place], 4))}.",
                gold_sentence_ids=(100 + place,),
                gold_facets=("Result" if sections[place] == "Results" else "Method",),
            )
            for n, place in enumerate(chance.sample(range(sentences), citances))
        ),
        reference_summaries={"human": " ".join(words[0] + words[1])},
    )


def write_papers(path, papers):
    """A text stands for a line as it is."""
    path.write_text(
        "".join((one if isinstance(one, str) else json.dumps(asdict(one))) + "\n" for one in papers)
    )
    return str(path)


def gold_is_first(papers, links):
    """The share of citances whose best sentence is the right one."""
    golds = [citance.gold_sentence_ids for one in papers for citance in one.citances]
    return sum(link.sentence_ids[:1] == gold for link, gold in zip(links, golds, strict=True)) / len(golds)


def save_tiny_bert(folder):
    """A cross-encoder, which serves as a sentence encoder too."""
    import torch
    from transformers import BertConfig, BertForSequenceClassification, BertTokenizer

    from scibrief.summarizers.saving import save_transformers_model

    symbols = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "the", "has", ".", *WORDS]
    BertTokenizer(vocab={symbol: number for number, symbol in enumerate(symbols)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 128}
    config = BertConfig(vocab_size=len(symbols), id2label={0: "cited"}, initializer_range=0.1, **sizes)
    torch.manual_seed(0)
    save_transformers_model(BertForSequenceClassification(config), folder)
    return folder
