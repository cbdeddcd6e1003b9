# A smoke test of the whole training path: a toy SciBERTA memorises the project's examples, with no download.
model:
  kind: sciberta
  scratch: {width: 64, layers: 2, heads: 4, feed_forward: 128, vocabulary: 3000}
  decoder: {layers: 2, heads: 4, feed_forward: 128}
  dropout: 0.0
  label_smoothing: 0.1
  max_input_tokens: 128
  max_target_tokens: 96
  credits: The project's own examples, which are model-written.

optimizer:
  schedule: noam
  learning_rate: 0.04
  encoder_learning_rate: 0.01
  warmup_steps: 25

data:
  - {inputs: "examples:training.jsonl", validation: 0.1, test: 0}

training: {max_steps: 200, micro_batch: 4}
validation: {every: 200}
checkpoints: {every: 100, keep_best: 1}
engine: {workers: 2, zero_stage: 1}
