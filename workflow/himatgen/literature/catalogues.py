"""Searches OpenAlex and Crossref."""

import os
from collections.abc import Sequence

from pydantic import BaseModel, Field

from himatgen.literature.papers import Paper
from himatgen.literature.service import Credential, new_deadline, service

OPENALEX_URL = "https://api.openalex.org"
OPENALEX_PAUSE_S = 0.1  # it allows 100 requests a second
CROSSREF_URL = "https://api.crossref.org"
CROSSREF_PAUSE_S = 1.0  # its public pool allows one search a second, and one at a time


class _Author(BaseModel):
    display_name: str | None = None


class _Authorship(BaseModel):
    author: _Author | None = None


class _OpenAlexWork(BaseModel):
    doi: str | None = None
    title: str | None = None
    publication_year: int | None = None
    authorships: list[_Authorship] | None = None
    is_retracted: bool | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None

    def paper(self) -> Paper:
        index = self.abstract_inverted_index or {}
        places = sorted((place, word) for word, where in index.items() for place in where)
        authors = [x.author.display_name or "" for x in self.authorships or [] if x.author]
        abstract = " ".join(word for _, word in places)
        return Paper(
            self.title, abstract, authors, self.publication_year, self.doi, bool(self.is_retracted)
        )


class _OpenAlexMeta(BaseModel):
    count: int


class _OpenAlexReply(BaseModel):
    meta: _OpenAlexMeta
    results: list[_OpenAlexWork]


def search_openalex(url: str | None, words: Sequence[str], count: int) -> tuple[list[Paper], int]:
    query: dict[str, str | int] = {
        "search": " ".join(words),
        "per_page": count,
        "select": ",".join(_OpenAlexWork.model_fields),
    }
    # In a header, not as `api_key`: libraries and proxies log addresses.
    key = Credential("Authorization", "Bearer ", os.environ.get("OPENALEX_API_KEY", "").strip())
    route = service(url or OPENALEX_URL, "works", OPENALEX_PAUSE_S)
    found = route.get(query, key, new_deadline(), _OpenAlexReply)
    return [work.paper() for work in found.results[:count]], found.meta.count


class _Person(BaseModel):
    given: str = ""
    family: str = ""
    name: str = ""  # of an organisation


class _Date(BaseModel):
    parts: list[list[int | None]] = Field([], alias="date-parts")


class _CrossrefWork(BaseModel):
    DOI: str
    title: list[str] = []
    author: list[_Person] = []
    issued: _Date | None = None
    abstract: str | None = None

    def paper(self) -> Paper:
        dates = self.issued.parts if self.issued else []
        year = next((date[0] for date in dates if date), None)
        authors = [x.name or f"{x.given} {x.family}" for x in self.author]
        return Paper(next(iter(self.title), None), self.abstract, authors, year, self.DOI)


class _CrossrefMessage(BaseModel):
    total: int = Field(alias="total-results")
    items: list[_CrossrefWork]


class _CrossrefReply(BaseModel):
    message: _CrossrefMessage


def search_crossref(url: str | None, words: Sequence[str], count: int) -> tuple[list[Paper], int]:
    query: dict[str, str | int] = {
        "query.bibliographic": " ".join(words),
        "rows": count,
        "select": ",".join(_CrossrefWork.model_fields),
    }
    route = service(url or CROSSREF_URL, "works", CROSSREF_PAUSE_S)
    found = route.get(query, Credential("", "", ""), new_deadline(), _CrossrefReply).message
    return [work.paper() for work in found.items[:count]], found.total
