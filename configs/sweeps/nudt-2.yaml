# NUDT's System 2: a sentence needs 17 of 25 forests.
linker: {kind: nudt}

data:
  train: ../shared/data/clscisumm/train-2018
  test:  # test-2017, which leaves train-2017 to train on
    inputs: ../shared/data/clscisumm/train-2018
    only: [C98-1097, D09-1023, D10-1058, N09-1001, N09-1025, P00-1025, P07-1040, W06-3909, W09-0621, W11-0815]
  corpus:
    inputs: ../shared/data/clscisumm/scisummnet
    without: [P06-1015, J01-2002]  # they share sentences with labelled papers

search:
  space: {forests: 25, threshold: 17}

credits: |
  The CL-SciSumm corpus, built and labelled by the Web IR / NLP Group of the National University of
  Singapore (Chandrasekaran, Yasunaga, Radev, Freitag and Kan, 2019), github.com/WING-NUS/scisumm-corpus.
  CC BY 4.0.
