"""Words for the verdicts on claims, and for a registered plan."""

from evalspec.core.messages import Message
from evalspec.core.prose import listing
from evalspec.report.blocks import Block, Box, Heading, Paragraph, Points, with_content
from evalspec.results.claims import Claim
from evalspec.results.records import Provenance, Records


def verdict(claim: Claim) -> str:
    return claim.verdict.replace("_", " ").capitalize() + ", with caveats" * bool(claim.caveats)


def evidence(claim: Claim) -> str:
    text = claim.message
    if claim.low is not None and claim.level and claim.kind != "value":
        text = Message(text, f"The confidence level was {100 * claim.level:.4g}%.")
    if others := claim.on_stricter_splits.items():
        verdicts = (f"{own.replace('_', ' ')} on “{split}”" for split, own in others)
        text = Message(text, f"On the stricter splits, the claim was {listing(verdicts)}.")
    return text


def verdict_points(records: Records) -> list[Paragraph]:
    """Those that are not supported come first, in case not all fit."""
    points = []
    for claim in sorted(records.claims, key=lambda claim: claim.verdict == "supported"):
        doubts = [records.checks[check].title.lower() for check in claim.caveat_checks]
        text = f"“{claim.quote}” This was tested as:" if claim.quote else "Claim:"
        text += f" {claim.statement}"
        if claim.kind == "reported":
            text = f"Claim: {claim.statement} {claim.message}"
        text += _missing_predictions(claim)
        text += f" Leakage checks that raised a concern: {'; '.join(doubts)}." * bool(doubts)
        points.append(Paragraph(text, claim.verdict, f"{verdict(claim)}."))
    return points


def in_results(claim: Claim) -> str:
    if claim.kind == "reported":
        return claim.message
    text = f"The claim that {claim.statement.removesuffix('.')} was {verdict(claim).lower()}."
    return text + _missing_predictions(claim)


def _missing_predictions(claim: Claim) -> str:
    """Without this, the verdict would seem to contradict a significant comparison."""
    return claim.fails_where_missing * (
        " It held where the model had predictions, but not when the missing ones were replaced by "
        "random predictions."
    )


def in_full(claim: Claim) -> Box:
    source = f" Source: {claim.source}" * bool(claim.source)
    points = [*map(Paragraph, claim.details)]
    points += [Paragraph(caveat, "warning", "Caveat.") for caveat in claim.caveats]
    blocks: list[Block] = [
        Paragraph(f"“{claim.quote}”" * bool(claim.quote), "quoted"),
        Paragraph(f"Claim “{claim.claim}”: {claim.statement}{source}", lead=f"{verdict(claim)}."),
        Paragraph(evidence(claim), "small"),
        Points(points, "small"),
        Heading("Questions for the original authors"),
        Points([*map(Paragraph, claim.questions)], "small"),
    ]
    return Box(with_content(blocks), f"claim {claim.verdict}")


def lines(claim: Claim) -> list[str]:
    return [
        f"{claim.claim}: {verdict(claim)}. Claim: {claim.statement} {evidence(claim)}",
        *(f"  {detail}" for detail in claim.details),
        *(f"  Caveat: {caveat}" for caveat in claim.caveats),
        *(f"  Question for the original authors: {question}" for question in claim.questions),
    ]


def registration(provenance: Provenance) -> str:
    if not (registered := provenance.registered_plan):
        return ""
    if registered == provenance.plan_hash:
        return (
            "The analysis plan matches the hash that the authors state was registered. The hash "
            "covers no code, and only those data files that have a checksum in the plan. The date "
            "of registration was not verified."
        )
    return (
        "The analysis plan differs from the registered plan: its hash begins "
        f"{provenance.plan_hash[:12]}, and the registered hash begins {registered[:12]}."
    )
