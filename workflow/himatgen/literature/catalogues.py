"""Searches OpenAlex and Crossref."""

import os
from collections.abc import Sequence

from pydantic import AliasPath, BaseModel, Field

from himatgen.literature.papers import Paper
from himatgen.literature.service import Query, Search

OPENALEX_URL = "https://api.openalex.org"
OPENALEX_PAUSE_S = 0.1  # it allows 100 requests a second
CROSSREF_URL = "https://api.crossref.org"
CROSSREF_PAUSE_S = 1.0  # its public pool allows one search a second, and one at a time


class _OpenAlexWork(BaseModel):
    """Each field is named as the service's `select` names it."""

    doi: str | None = None
    title: str | None = None
    publication_year: int | None = None
    authorships: str | None = Field(
        None, validation_alias=AliasPath("authorships", 0, "author", "display_name")
    )
    is_retracted: bool | None = None
    abstract_inverted_index: dict[str, list[int]] | None = None

    def paper(self) -> Paper:
        index = self.abstract_inverted_index or {}
        places = sorted((place, word) for word, where in index.items() for place in where)
        abstract, year = " ".join(word for _, word in places), self.publication_year
        return Paper(self.title, abstract, self.authorships, year, self.doi, self.is_retracted)


class _OpenAlexReply(BaseModel):
    total: int = Field(validation_alias=AliasPath("meta", "count"))
    results: list[_OpenAlexWork]


def search_openalex(url: str | None, words: Sequence[str], count: int) -> tuple[list[Paper], int]:
    fields = ",".join(_OpenAlexWork.model_fields)
    query: Query = {"search": " ".join(words), "per_page": count, "select": fields}
    # Its docs name an `api_key` parameter. Its staff confirm the header that Search sends:
    # github.com/J535D165/pyalex/pull/30.
    key = os.environ.get("OPENALEX_API_KEY", "").strip()
    search = Search(url or OPENALEX_URL, "works", OPENALEX_PAUSE_S, key)
    found = search.get(query, _OpenAlexReply)
    return [work.paper() for work in found.results[:count]], found.total


class _Author(BaseModel):
    given: str = ""
    family: str = ""
    name: str = ""  # of an organisation


class _CrossrefWork(BaseModel):
    DOI: str
    title: str | None = Field(None, validation_alias=AliasPath("title", 0))
    author: _Author = Field(_Author(), validation_alias=AliasPath("author", 0))
    issued: int | None = Field(None, validation_alias=AliasPath("issued", "date-parts", 0, 0))
    abstract: str | None = None

    def paper(self) -> Paper:
        author = self.author.name or f"{self.author.given} {self.author.family}"
        return Paper(self.title, self.abstract, author, self.issued, self.DOI)


class _CrossrefReply(BaseModel):
    total: int = Field(validation_alias=AliasPath("message", "total-results"))
    items: list[_CrossrefWork] = Field(validation_alias=AliasPath("message", "items"))


def search_crossref(url: str | None, words: Sequence[str], count: int) -> tuple[list[Paper], int]:
    fields = ",".join(_CrossrefWork.model_fields)
    query: Query = {"query.bibliographic": " ".join(words), "rows": count, "select": fields}
    found = Search(url or CROSSREF_URL, "works", CROSSREF_PAUSE_S).get(query, _CrossrefReply)
    return [work.paper() for work in found.items[:count]], found.total
