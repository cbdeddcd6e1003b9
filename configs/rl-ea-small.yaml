# RL-EA for a few thousand pairs and one CPU core, on the default's splits.
model:
  kind: rl-ea
  scratch: {vocabulary: 3000, embedding: 128, hidden: 128, filters: 50, follow: true}
  dropout: 0.3
  max_input_tokens: 320
  max_target_tokens: 45
  rerank: true
  credits: |
    SciTLDR's training split (Cachola et al. 2020, Apache-2.0), and the summaries of open-access articles
    from Wiley's chemistry journals and from eLife (CC BY or CC0).

optimizer: {learning_rate: 3.0e-3}

data:
  - {inputs: ../shared/data/scitldr/train.jsonl, validation: 0.03, test: 0}
  - {inputs: ../shared/data/blurbs/wiley_chemistry.jsonl.gz, validation: 0.03, test: 0.15}
  - {inputs: ../shared/data/blurbs/elife.jsonl.gz, validation: 0.03, test: 0.15}

training: {epochs: 6, micro_batch: 32, clip_norm: 2}
validation: {every: 120}
checkpoints: {every: 120, keep_best: 1}
engine: {workers: 1, threads: 1, zero_stage: 0}

stages:
  extractor:
    optimizer: {learning_rate: 1.0e-3}
    training: {epochs: 3}
  reinforcement:
    optimizer: {learning_rate: 3.0e-4}
    training: {epochs: 3}
