<?xml version="1.0" encoding="UTF-8"?>
<article article-type="research-article">
<front><article-meta>
  <article-id pub-id-type="doi">10.5555/example.films</article-id>
  <title-group><article-title>A citrate shell keeps zinc anodes smooth for 900 cycles</article-title></title-group>
  <contrib-group><contrib contrib-type="author"><name><surname>Okafor</surname></name></contrib></contrib-group>
  <pub-date><year>2021</year></pub-date>
  <abstract><p>Zinc anodes fail when dendrites pierce the separator. We show that a citrate shell of 4 nm keeps them smooth for 900 cycles in aqueous ZnSO<sub>4</sub>.</p></abstract>
  <abstract abstract-type="toc"><p>A thin citrate shell stops dendrites on zinc anodes.</p></abstract>
</article-meta></front>
<body>
  <sec><title>Introduction</title>
    <p>Aqueous batteries are cheap and do not burn. Their life is set by the anode, on which zinc grows back unevenly. We set out to level that growth with a coating that forms by itself.</p></sec>
  <sec><title>Methods</title>
    <p>Zinc foil was dipped in 0.1 M sodium citrate for ten minutes at room temperature. The thickness of the shell was measured by ellipsometry. Symmetric cells were cycled at 2 mA cm<sup>−2</sup>.</p></sec>
  <sec><title>Results</title>
    <p>Coated anodes ran for 900 cycles, whereas bare foil short-circuited after 120. The shell also cut hydrogen evolution by two thirds. Above 50 °C the shell dissolved and the benefit was lost.</p></sec>
</body>
</article>
