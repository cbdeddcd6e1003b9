# RL-EA with the settings of Chen, Polajnar, Batchelor and Teufel (2020).
# Name your copy of their corpus, RSCSum, with --set data.0.inputs=PATH.
model:
  kind: rl-ea
  scratch: {vocabulary: 30000, embedding: 128, hidden: 256, filters: 100}
  dropout: 0.0
  max_target_tokens: 30
  length_control: false
  title_dropout: 0.0
  discount: 0.95
  rerank: true

optimizer: {schedule: constant, learning_rate: 1.0e-3}

data:
  - {inputs: data/rscsum, validation: 0.1, test: 0.1}

# Each stage is meant to stop early.
training: {epochs: 50, micro_batch: 32, clip_norm: 2}
validation: {every: 3000, patience: 5}
checkpoints: {every: 1000, keep_best: 1}
engine: {workers: 1, zero_stage: 0, max_restarts: 3}

stages:
  reinforcement:
    optimizer: {learning_rate: 1.0e-4}
