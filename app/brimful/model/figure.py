"""A number together with how it is known."""

from enum import StrEnum

from msgspec import Struct

from brimful import formats


class Basis(StrEnum):
    OBSERVED = "observed"  # the API's or the client's own count, or a difference of two
    ESTIMATED = "estimated"  # from content
    INFERRED = "inferred"  # derived from other facts, or projected
    ASSUMED = "assumed"  # from the bundled table


class Figure(Struct, frozen=True):
    tokens: int | None
    basis: Basis
    source: str

    def __str__(self) -> str:
        return formats.tokens(self.tokens, self.basis is Basis.ESTIMATED)

    @property
    def explanation(self) -> str:
        return self.source if self.tokens is None else f"{self.basis}: {self.source}"
