# The whole voting ensemble of the NUDT paper, searched by cross-validation over the 40 labelled papers.
linker:
  kind: nudt
  vectors: {width: 400, window: 5, min_count: 5}
  topics: {method: lsi, count: 50}  # or lda
  features: {idf: positive, smoothing: 1000}
  forests: {pool: 50, trees: 10, negatives: 10, balance: 0.15}

data:
  train: ../shared/data/clscisumm/train-2018
  corpus:
    inputs: ../shared/data/clscisumm/scisummnet
    without: [P06-1015, J01-2002]  # they share sentences with labelled papers

search:
  folds: 5
  trials: 200
  space:
    forests: [15, 20, 25, 30, 50]
    threshold: [9, 12, 14, 15, 17, 20, 23, 25, 28, 30, 34, 42, 48, 50]
    bm25_top: [0, 3, 5, 10, 20]  # 0: not a voter
    vsm_top: [0, 3, 5, 10, 20]
    elm_top: [0, 3, 5, 10, 20]
    dissent: [0, 1]
    padding: [0, 1, 2]
    pruning: [0, 3, 4]

credits: |
  The CL-SciSumm corpus, built and labelled by the Web IR / NLP Group of the National University of
  Singapore (Chandrasekaran, Yasunaga, Radev, Freitag and Kan, 2019), github.com/WING-NUS/scisumm-corpus.
  CC BY 4.0.
