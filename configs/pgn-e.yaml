# PGN-E with the settings of Chen, Polajnar, Batchelor and Teufel (2020).
# Name your copy of their corpus, RSCSum, with --set data.0.inputs=PATH.
# Name the two files of the ELMo that was trained on PubMed likewise. They decode with --beams 4.
model:
  kind: pgn
  scratch:
    vocabulary: 100000
    embedding: 128
    hidden: 256
    context: {elmo_options: data/elmo/options.json, elmo_weights: data/elmo/weights.hdf5}
  coverage: 1.0
  dropout: 0.0
  max_input_tokens: 100
  max_target_tokens: 30
  length_control: false
  title_dropout: 0.0

optimizer: {algorithm: adagrad, schedule: constant, learning_rate: 0.05, initial_accumulator: 0.1}

data:
  - {inputs: data/rscsum, validation: 0.1, test: 0.1}

training: {max_steps: 35000, micro_batch: 8, clip_norm: 2}
validation: {every: 1000, patience: 5}
checkpoints: {every: 1000, keep_best: 1}
engine: {workers: 1, zero_stage: 0, max_restarts: 3}
