# pgn-small, and a frozen MiniLM in the place of ELMo.
model:
  kind: pgn
  scratch:
    vocabulary: 3000
    embedding: 128
    hidden: 128
    follow: true
    context: {bert: sentence-transformers/all-MiniLM-L6-v2, revision: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41}
  coverage: 1.0
  dropout: 0.3
  max_input_tokens: 160
  max_target_tokens: 70
  credits: |
    SciTLDR's training split (Cachola et al. 2020, Apache-2.0), and the summaries of open-access articles
    from Wiley's chemistry journals and from eLife (CC BY or CC0).

optimizer: {learning_rate: 3.0e-3}

data:
  - {inputs: ../shared/data/scitldr/train.jsonl, validation: 0.03, test: 0}
  - {inputs: ../shared/data/blurbs/wiley_chemistry.jsonl.gz, validation: 0.03, test: 0.15}
  - {inputs: ../shared/data/blurbs/elife.jsonl.gz, validation: 0.03, test: 0.15}

training: {epochs: 3, micro_batch: 16, clip_norm: 2}
validation: {every: 250}
checkpoints: {every: 250, keep_best: 1}
engine: {workers: 1, threads: 1, zero_stage: 0}
