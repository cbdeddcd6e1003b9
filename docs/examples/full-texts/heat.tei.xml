<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
<teiHeader>
  <fileDesc>
    <titleStmt><title level="a" type="main">Zinc cells that work at 70 °C</title></titleStmt>
    <sourceDesc><biblStruct><idno type="DOI">10.5555/example.heat</idno></biblStruct></sourceDesc>
  </fileDesc>
  <profileDesc><abstract><p>A phosphate layer protects zinc in hot electrolytes.</p></abstract></profileDesc>
</teiHeader>
<text>
<body><div><head>Introduction</head>
  <p>With a citrate coating, anodes ran for 900 cycles instead of 120 <ref type="bibr" target="#b0">(Okafor, 2021)</ref>. But that shell dissolves above 50 °C <ref type="bibr" target="#b0">(Okafor, 2021)</ref>, as others do <ref type="bibr">(Rossi, 2019)</ref>.</p>
</div></body>
<back><div type="references"><listBibl>
  <biblStruct xml:id="b0">
    <analytic>
      <title level="a" type="main">A Citrate Shell Keeps Zinc An-odes Smooth for 900 Cycles</title>
      <author><persName><surname>Okafor</surname></persName></author>
    </analytic>
    <monogr><imprint><date type="published" when="2021"/></imprint></monogr>
  </biblStruct>
</listBibl></div></back>
</text>
</TEI>
