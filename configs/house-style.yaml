# Teach the default model one journal's style from a few hundred of its blurbs.
# For your own journal: --set data.0.inputs=PATH --set model.credits=TEXT
model:
  kind: seq2seq
  base: default
  lora: {rank: 16, alpha: 32, encoder_layers: 4, int8_base: true}
  dropout: 0.05
  max_target_tokens: 160
  keyword_bonus: 1.0
  credits: Table-of-contents texts of open-access articles in Advanced Science (Wiley), 2025. CC BY.

optimizer:
  learning_rate: 4.0e-4
  warmup_steps: 5

data:
  - {inputs: ../shared/data/blurbs/advanced_science.jsonl.gz, validation: 0.03, test: 0.25}

training: {epochs: 2, micro_batch: 4}
validation: {every: 42}
checkpoints: {every: 42, keep_best: 1}
engine: {workers: 1, zero_stage: 0}
