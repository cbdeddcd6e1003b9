# SciBERTA with the settings of Chen, Polajnar, Batchelor and Teufel (2020), on four GPUs.
# Name your copy of their corpus, RSCSum, with --set data.0.inputs=PATH.
model:
  kind: sciberta
  base: allenai/scibert_scivocab_cased
  decoder: {layers: 6, heads: 8, feed_forward: 2048}
  dropout: 0.2
  label_smoothing: 0.1
  max_input_tokens: 512
  max_target_tokens: 100
  length_control: false
  title_dropout: 0.0

optimizer:
  schedule: noam
  learning_rate: 0.01
  encoder_learning_rate: 0.002
  warmup_steps: 10000

data:
  - {inputs: data/rscsum, validation: 0.1, test: 0.1}

# The paper's batch of 8 is shared among the workers.
training: {max_steps: 100000, micro_batch: 2, accumulation: 5}
validation: {every: 2500, metric: accuracy}
# The paper averages the scores of its three best checkpoints. To get one model, this averages their weights.
checkpoints: {every: 2000, keep_best: 3, average: true}
engine: {workers: 4, gpus_per_worker: 1, precision: bf16, zero_stage: 2, max_restarts: 3}
