"""The figures that Li et al. (2023) print in their Tables 4, 5 and 10."""

SCORES = {
    "bertscore": "BERTScore",
    "cider": "CIDEr",
    "bleu4": "BLEU-4",
    "distinct2": "Distinct-2",
    "novelty1": "Novelty-1",
    "words": "Words",
}

_ROWS = {
    "ecqa": {
        "Supervised": (87.67, 78.25, 11.22, 58.10, 51.09, 16.79),
        "BottleSum": (84.75, 16.82, 3.78, 44.96, 49.70, 16.28),
        "Prompting": (84.38, 14.48, 3.15, 34.37, 46.87, 27.47),
        "Prompting-Filter": (85.35, 17.10, 3.39, 47.49, 54.35, 27.22),
        "Prompting-EIB": (85.02, 16.76, 2.78, 37.71, 49.46, 15.46),
        "Prompting-Filter-EIB": (85.86, 20.51, 3.19, 48.44, 55.10, 16.59),
    },
    "esnli": {
        "Supervised": (88.84, 88.23, 20.31, 22.74, 29.47, 12.23),
        "BottleSum": (85.95, 38.02, 6.01, 23.96, 25.34, 18.75),
        "Prompting": (85.83, 17.23, 4.49, 15.61, 27.09, 27.65),
        "Prompting-Filter": (86.41, 19.49, 5.40, 16.88, 27.19, 12.98),
        "Prompting-EIB": (86.61, 32.72, 4.83, 20.30, 32.03, 13.78),
        "Prompting-Filter-EIB": (87.16, 42.88, 5.97, 22.65, 30.85, 15.34),
    },
    "ablations": {
        "full": (85.86, 20.51, 3.19, 48.44, 55.10, 16.59),
        "no-preservation": (84.47, 16.01, 2.78, 31.01, 46.10, 20.07),
        "no-bottleneck": (84.44, 12.76, 1.88, 19.47, 40.69, 23.17),
    },
}

PAPER = {
    table: {system: dict(zip(SCORES, row, strict=True)) for system, row in systems.items()}
    for table, systems in _ROWS.items()
}
