# A smoke test of the whole training path: a toy BART memorises the project's examples, with no download.
model:
  kind: seq2seq
  scratch: {width: 64, layers: 2, heads: 4, feed_forward: 128, vocabulary: 1500}
  dropout: 0.0
  max_input_tokens: 128
  max_target_tokens: 96
  credits: The project's own examples, which are model-written.

optimizer:
  learning_rate: 5.0e-3

data:
  - {inputs: "examples:training.jsonl", validation: 0.1, test: 0}

training: {max_steps: 100, micro_batch: 4}
validation: {every: 100}
checkpoints: {every: 50, keep_best: 1}
engine: {workers: 2, zero_stage: 2}
