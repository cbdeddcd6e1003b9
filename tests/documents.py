"""Small JATS, TEI and PubMed documents, written for the tests."""


def jats(
    title="Zinc melts",
    abstract="<abstract><p>It is soft.</p></abstract>",
    doi="10.5555/zinc",
    body="",
    references="",
    author="Okafor",
    year=2020,
    meta="",
):
    return f"""<article xmlns:mml="http://www.w3.org/1998/Math/MathML" article-type="research-article">
<front><journal-meta><journal-title-group><journal-title>Metals</journal-title></journal-title-group>
</journal-meta><article-meta><article-id pub-id-type="publisher-id">own-{author}</article-id>
{f'<article-id pub-id-type="doi">{doi}</article-id>' if doi else ""}
<title-group><article-title>{title}</article-title></title-group>
<contrib-group><contrib contrib-type="author"><name><surname>{author}</surname></name></contrib>
</contrib-group><pub-date><year>{year}</year></pub-date>{abstract}{meta}</article-meta></front>
<body>{body}</body><back><ref-list>{references}</ref-list></back></article>"""


def reference(number, title="Some other work", doi=None, author="Okafor", year=2020, label=None):
    return f"""<ref id="r{number}">{f"<label>{label}</label>" if label else ""}<element-citation>
<name><surname>{author}</surname></name><article-title>{title}</article-title><year>{year}</year>
{f'<pub-id pub-id-type="doi">{doi}</pub-id>' if doi else ""}</element-citation></ref>"""


def xref(number, text=None):
    return f'<xref ref-type="bibr" rid="r{number}">{text or number}</xref>'


def tei(title="Zinc melts", abstract="<p>It is soft.</p>", body="", cited_titles=()):
    references = "".join(
        f'<biblStruct xml:id="b{number}"><analytic><title level="a">{cited}</title></analytic></biblStruct>'
        for number, cited in enumerate(cited_titles)
    )
    return f"""<TEI xmlns="http://www.tei-c.org/ns/1.0"><teiHeader><fileDesc>
<titleStmt><title level="a" type="main">{title}</title></titleStmt>
<publicationStmt><date type="published" when="2020-03-04"/></publicationStmt></fileDesc>
<profileDesc><abstract>{abstract}</abstract></profileDesc></teiHeader>
<text><body>{body}</body><back><div><listBibl>{references}</listBibl></div></back></text></TEI>"""


def pubmed_article(pmid, abstract="It is soft.", doi=None, version=1, title="Zinc melts."):
    sections = abstract if abstract.startswith("<Abs") else f"<AbstractText>{abstract}</AbstractText>"
    return f"""<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article>
<Journal><JournalIssue><PubDate><MedlineDate>1998 Dec-1999 Jan</MedlineDate></PubDate></JournalIssue>
<Title>Metals</Title></Journal><ArticleTitle>{title}</ArticleTitle><Abstract>{sections}</Abstract>
<AuthorList><Author><LastName>Okafor</LastName></Author></AuthorList></Article>
<CommentsCorrectionsList><CommentsCorrections><PMID>777</PMID></CommentsCorrections></CommentsCorrectionsList>
</MedlineCitation><PubmedData>
<ArticleIdList>{f'<ArticleId IdType="doi">{doi}</ArticleId>' if doi else ""}</ArticleIdList>
<ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.5555/cited</ArticleId></ArticleIdList>
</Reference></ReferenceList></PubmedData></PubmedArticle>\n"""


def deletion(*pmids, version=1):
    listed = "".join(f'<PMID Version="{version}">{pmid}</PMID>' for pmid in pmids)
    return f"<DeleteCitation>{listed}</DeleteCitation>"


def pubmed(*parts):
    return f'<?xml version="1.0"?>\n<PubmedArticleSet>\n{"".join(parts)}</PubmedArticleSet>\n'
