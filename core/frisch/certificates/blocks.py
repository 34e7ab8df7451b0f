"""The minimum rank adds up over groups of variables with no covariance between them."""

from collections.abc import Sequence

from frisch.certificates.witnesses import Blocks, Certificate, Variables, strongest_first


def sum_over_blocks(groups: Sequence[Variables], certificates: Sequence[Sequence[Certificate]]) -> Blocks:
    """Add up the best certificate of each group."""
    proved = [(group, strongest_first(found)[0]) for group, found in zip(groups, certificates, strict=True) if found]
    return Blocks(
        name="Sum over independent groups",
        bound=sum(part.bound for _, part in proved),
        as_given=True,
        groups=tuple(group for group, _ in proved),
        parts=tuple(part for _, part in proved),
    )
