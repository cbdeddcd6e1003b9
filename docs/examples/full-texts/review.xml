<?xml version="1.0" encoding="UTF-8"?>
<article article-type="review-article">
<front><article-meta>
  <article-id pub-id-type="doi">10.5555/example.review</article-id>
  <title-group><article-title>Coatings for metal anodes in water</article-title></title-group>
  <contrib-group><contrib contrib-type="author"><name><surname>Lindqvist</surname></name></contrib></contrib-group>
  <pub-date><year>2023</year></pub-date>
  <abstract><p>We compare the coatings that protect metal anodes in aqueous cells.</p></abstract>
</article-meta></front>
<body>
  <sec><title>Organic coatings</title>
    <p>Several coatings extend the life of anodes to hundreds of cycles, where bare foil short-circuits early [<xref ref-type="bibr" rid="r1">1</xref>–<xref ref-type="bibr" rid="r3">3</xref>]. The simplest is made by dipping the foil in sodium citrate.<sup><xref ref-type="bibr" rid="r2">2</xref></sup> Polymers are more durable [<xref ref-type="bibr" rid="r3">3</xref>].</p></sec>
</body>
<back><ref-list>
  <ref id="r1"><mixed-citation>Haddad R (2018) Oxide layers on zinc foil in mild electrolytes. Example Letters 4, 11.</mixed-citation></ref>
  <ref id="r2"><element-citation><name><surname>Okafor</surname></name><year>2021</year><pub-id pub-id-type="doi">10.5555/example.films</pub-id></element-citation></ref>
  <ref id="r3"><mixed-citation>Tanaka M (2020) Polyamide skins for zinc plating. Example Letters 6, 70.</mixed-citation></ref>
</ref-list></back>
</article>
