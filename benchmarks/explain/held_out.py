"""Write the fingerprints of ECQA's validation and test questions, which the filter never reads."""

from corpora.published import ecqa
from perturb.text.identity import match_key

prints = {
    ecqa.fingerprint(match_key(row["question"])) for row in ecqa.read_ecqa(["validation", "test"])
}
ecqa.HELD_OUT.write_text("".join(f"{line}\n" for line in sorted(prints)))
