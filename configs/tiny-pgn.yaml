# A smoke test of the whole training path: a toy PGN learns the project's examples, with no download.
model:
  kind: pgn
  scratch: {vocabulary: 400, embedding: 32, hidden: 48}
  dropout: 0.0
  max_target_tokens: 40
  credits: The project's own examples, which are model-written.

optimizer: {learning_rate: 1.5e-2}

data:
  - {inputs: "examples:training.jsonl", validation: 0.1, test: 0}

training: {max_steps: 150, micro_batch: 6, clip_norm: 2}
validation: {every: 150}
checkpoints: {every: 50, keep_best: 1}
engine: {workers: 2, zero_stage: 1}
