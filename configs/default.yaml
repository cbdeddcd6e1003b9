# The model that ships in the package: a LoRA adapter on BART-base, small enough to train on a CPU.
# Advanced Science is left out on purpose: house-style.yaml measures a journal that this model never saw.
model:
  kind: seq2seq
  base: facebook/bart-base
  revision: aadd2ab0ae0c8268c7c9693540e9904811f36177
  lora: {rank: 16, alpha: 32, encoder_layers: 4, int8_base: true}
  dropout: 0.05
  max_input_tokens: 512
  max_target_tokens: 160
  title_dropout: 0.15
  keyword_bonus: 1.0
  credits: |
    - SciTLDR's training split, by Isabel Cachola, Kyle Lo, Arman Cohan and Daniel S. Weld (2020),
      github.com/allenai/scitldr. Apache-2.0.
    - Table-of-contents texts of open-access articles in Wiley's chemistry journals. CC BY 4.0.
    - Impact statements of eLife articles. CC BY 3.0, CC BY 4.0 or CC0.
    - Teasers and editorial summaries of open-access articles, mostly from Nature Communications and the
      Journal of Experimental Botany. CC BY.

    Copyright in each article stays with its authors. The texts were changed only by removing markup.

optimizer:
  learning_rate: 8.0e-4
  warmup_steps: 30

data:
  - {inputs: ../shared/data/scitldr/train.jsonl, validation: 0.03, test: 0}
  - {inputs: ../shared/data/blurbs/wiley_chemistry.jsonl.gz, validation: 0.03, test: 0.15}
  - {inputs: ../shared/data/blurbs/elife.jsonl.gz, validation: 0.03, test: 0.15}
  - {inputs: ../shared/data/blurbs/pmc_mixed.jsonl.gz, validation: 0.03, test: 0}

training: {epochs: 2, micro_batch: 8}
validation: {every: 180}
checkpoints: {every: 30, keep_best: 1}
engine: {workers: 1, threads: 1, zero_stage: 0}
