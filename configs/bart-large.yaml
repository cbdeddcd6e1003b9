# Every weight of BART-large, on eight GPUs with ZeRO 3, for a catalogue of 100,000 blurbs or more.
# Name yours with --set data.0.inputs=PATH.
model:
  kind: seq2seq
  base: facebook/bart-large-cnn
  revision: 37f520fa929c961707657b28798b30c003dd100b
  dropout: 0.1
  label_smoothing: 0.1
  max_target_tokens: 160

optimizer:
  learning_rate: 3.0e-5
  warmup_steps: 500
  weight_decay: 0.01

data:
  - {inputs: data/blurbs, validation: 0.02, test: 0.02}

training: {epochs: 5, micro_batch: 16}
validation: {every: 500, patience: 4}
checkpoints: {every: 500, keep_best: 3, average: true}
engine: {workers: 8, gpus_per_worker: 1, precision: bf16, zero_stage: 3, max_restarts: 3}
