# SciBERTA cut down to what one CPU core trains in about a quarter of an hour, on the default's splits.
# It proves the path on real text. A new decoder needs far more pairs than these to write well.
model:
  kind: sciberta
  base: google-bert/bert-base-cased
  revision: cd5ef92a9fb2f889e972770a36d4ed042daf221e
  encoder_layers: 0
  int8_base: true
  decoder: {layers: 2, heads: 8, feed_forward: 1024}
  dropout: 0.0
  label_smoothing: 0.1
  max_input_tokens: 192
  max_target_tokens: 100
  length_control: false
  credits: |
    SciTLDR's training split (Cachola et al. 2020, Apache-2.0), and the summaries of open-access articles
    from Wiley's chemistry journals and from eLife (CC BY or CC0).

optimizer:
  schedule: noam
  learning_rate: 0.006
  warmup_steps: 30

data:
  - {inputs: ../shared/data/scitldr/train.jsonl, validation: 0.03, test: 0}
  - {inputs: ../shared/data/blurbs/wiley_chemistry.jsonl.gz, validation: 0.03, test: 0.15}
  - {inputs: ../shared/data/blurbs/elife.jsonl.gz, validation: 0.03, test: 0.15}

training: {max_steps: 170, micro_batch: 8}
validation: {every: 170, max_examples: 64}
checkpoints: {every: 60, keep_best: 1}
engine: {workers: 1, zero_stage: 0}
