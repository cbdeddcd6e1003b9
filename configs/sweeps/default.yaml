# The linker that ships in the package. For your own field: --set data.train=YOUR_LABELLED_PAPERS
linker:
  kind: ranker
  sentence_encoder:
    name: sentence-transformers/all-MiniLM-L6-v2
    revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  cross_encoder:
    name: cross-encoder/ms-marco-MiniLM-L6-v2
    revision: 233902d25c440f23af6f7d6e94d2946bac0bee0a
  candidates: 30
  least_cosine: 0.3

data:
  train: ../shared/data/clscisumm/train-2018

search:
  folds: 5
  space:
    regularization: [10, 30, 100, 300]
    threshold: [0.08, 0.1, 0.12, 0.14, 0.17]

credits: |
  The CL-SciSumm corpus, built and labelled by the Web IR / NLP Group of the National University of
  Singapore (Chandrasekaran, Yasunaga, Radev, Freitag and Kan, 2019), github.com/WING-NUS/scisumm-corpus.
  CC BY 4.0.
