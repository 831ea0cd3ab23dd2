"""The actors table: the user's overrides for individual sites."""

from typing import Literal

from msgspec import Struct

type Force = Literal["", "in", "out"]


class ActorOverride(Struct, frozen=True, omit_defaults=True):
    """One row of the actors table. The field names are part of the stored format."""

    site: str
    name: str = ""
    tag: str = ""
    country: str = ""
    force: Force = ""
    merge_into: str = ""  # the end of any chain of merges
    split: bool = False  # `site` is a URL prefix, separated from the site that contains it
    url: str = ""  # the URL to request, if the site is forced in or merged

    @property
    def actor(self) -> str:
        return self.merge_into or self.site

    @property
    def address(self) -> str:
        return self.url or f"http://{self.site}{'' if '/' in self.site else '/'}"


class ActorsTable(Struct, frozen=True):
    rows: tuple[ActorOverride, ...] = ()  # in ASCII order; only rows that override something

    def __len__(self) -> int:
        return len(self.rows)

    def __str__(self) -> str:
        """Return a summary of the table, for a list of settings.

        >>> rows = ActorOverride("a.org", tag="NGO", force="in"), ActorOverride("b.org", "B")
        >>> str(ActorsTable(rows))
        '1 forced in, 2 named, tagged or placed'
        """
        counts = {
            "forced in": sum(row.force == "in" for row in self.rows),
            "forced out": sum(row.force == "out" for row in self.rows),
            "merged": sum(bool(row.merge_into) for row in self.rows),
            "split off": len(self.splits),
            "named, tagged or placed": sum(
                bool(row.name or row.tag or row.country) for row in self.rows
            ),
        }
        return ", ".join(f"{count:,} {label}" for label, count in counts.items() if count) or "none"

    @property
    def splits(self) -> tuple[str, ...]:
        return tuple(row.site for row in self.rows if row.split)

    @property
    def merges(self) -> dict[str, str]:
        """The actor of each merged site, including the site that the actor is named after."""
        actor_by_site = {row.site: row.merge_into for row in self.rows if row.merge_into}
        return {actor: actor for actor in actor_by_site.values()} | actor_by_site

    @property
    def forced_in(self) -> list[ActorOverride]:
        return [row for row in self.rows if row.force == "in"]

    @property
    def forced_out(self) -> set[str]:
        """The sites of the actors that are forced out."""
        actors = {row.actor for row in self.rows if row.force == "out"}
        return actors | {row.site for row in self.rows if row.actor in actors}
